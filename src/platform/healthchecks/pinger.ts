import { describeError } from '../errors.js';
import { NO_FAILURES, withFailure, type FailureCount } from '../failure-count.js';
import { describeStatus, httpPost } from '../http/post.js';
import type { Logger } from '../log.js';

export type PingKind = 'start' | 'log' | 'success' | 'fail';

export interface Ping {
  /** The check's ping URL. */
  url: string;
  kind: PingKind;
  runId: string;
  body?: string;
}

export type Pinger = ReturnType<typeof createPinger>;

/** Beyond this many, the oldest ping is dropped: it would be stale by the time it was sent. */
const MAX_WAITING_PER_CHECK = 12;
const MAX_ANSWER_BYTES = 1024;
/** HealthChecks answers in a few plain words. Another server's page may repeat the secret URL. */
const QUOTABLE = /^[a-z ()]{1,40}$/i;

export function createPinger(timeoutMs: number, log: Logger) {
  const queues = new Map<string, { waiting: Ping[]; drained: Promise<void> }>();
  const failuresByUrl = new Map<string, FailureCount>();

  async function drain(url: string, waiting: Ping[]) {
    for (let ping = waiting.shift(); ping; ping = waiting.shift()) {
      const { runId, kind } = ping;
      await post(ping, timeoutMs).then(
        () => failuresByUrl.set(url, NO_FAILURES),
        (err: unknown) => {
          failuresByUrl.set(url, withFailure(failuresByUrl.get(url), describeError(err)));
          log.warn({ run_id: runId, ping: kind, err }, 'HealthChecks did not take a ping');
        },
      );
    }
    queues.delete(url);
  }

  return {
    /** Returns at once. Each check's pings go out one at a time, in the order given. */
    send(ping: Ping) {
      const queue = queues.get(ping.url);
      if (queue === undefined) {
        const waiting = [ping];
        queues.set(ping.url, { waiting, drained: drain(ping.url, waiting) });
      } else if (queue.waiting.push(ping) > MAX_WAITING_PER_CHECK) {
        queue.waiting.shift();
      }
    },
    /** The failures of the check that has the most in a row. Undefined until a ping is tried. */
    failureCount: () => [...failuresByUrl.values()].sort((a, b) => b.failures - a.failures)[0],
    /** Resolves when every ping so far has been tried. */
    async flush() {
      await Promise.all([...queues.values()].map(({ drained }) => drained));
    },
  };
}

function pingAddress({ url, kind, runId }: Ping): URL {
  const address = new URL(url);
  address.pathname = address.pathname.replace(/\/+$/, '') + (kind === 'success' ? '' : `/${kind}`);
  address.searchParams.set('rid', runId);
  return address;
}

async function post(ping: Ping, timeoutMs: number) {
  const { ok, status, text } = await httpPost(pingAddress(ping), {
    body: ping.body ?? '',
    headers: { 'content-type': 'text/plain; charset=utf-8' },
    timeoutMs,
    maxAnswerBytes: MAX_ANSWER_BYTES,
  });
  // The hosted service answers 200 to a ping that it drops, with `OK (not found)` or the like.
  const answer = text.trim();
  if (ok && (answer === 'OK' || answer === 'Created')) return;
  throw new Error(`it ${describeStatus(status)}${QUOTABLE.test(answer) ? ` "${answer}"` : ''}`);
}
