import { setMaxListeners } from 'node:events';
import { exponentialBackoffMs } from '../../platform/backoff.js';
import { pause } from '../../platform/deadline.js';
import { describeDuration, SECOND } from '../../platform/duration.js';
import { errorCode } from '../../platform/errors.js';
import { retryAfterMs } from '../../platform/github/rate-limit.js';
import { describeStatus, httpPost, NoAnswerError } from '../../platform/http/post.js';
import type { Logger } from '../../platform/log.js';
import { createSleeper } from '../../platform/sleeper.js';
import { alertMessage } from './rules/message.js';
import type { QueuedAlert } from './rules/queue.js';
import type { AlertSettings } from './settings.js';

/** A queue of alerts, in PostgreSQL or in memory. It reports its own failures, and throws none. */
export interface AlertQueue {
  /** Takes due alerts, each the oldest of its subject, and keeps them from others for `leaseMs`. */
  claim(limit: number, leaseMs: number): Promise<QueuedAlert[]> | QueuedAlert[];
  remove(entry: QueuedAlert): Promise<void> | void;
  postpone(entry: QueuedAlert, waitMs: number, failure: string | null): Promise<void> | void;
}

/** A lease lasts this much longer than the post's deadline, to leave time to record the result. */
const LEASE_MARGIN_MS = 5 * SECOND;

/** Posts a queue's alerts until the signal aborts. Without a URL it does nothing. */
export async function drainAlertQueue(
  alertQueue: AlertQueue,
  settings: AlertSettings,
  log: Logger,
  stop: AbortSignal,
): Promise<void> {
  const { url, timeout, concurrency, backoff, pollInterval } = settings;
  if (url === undefined) return;
  const signal = AbortSignal.any([stop]);
  setMaxListeners(0, signal);
  let inFlight = 0;
  const { sleep, wake } = createSleeper(signal);

  const send = async (entry: QueuedAlert) => {
    const refusal = await postAlert(url, alertMessage(entry), timeout, signal);
    if (refusal === null) return alertQueue.remove(entry);
    if (signal.aborted) return alertQueue.postpone(entry, 0, entry.failure);
    const { reason, retryAfterMs } = refusal;
    const { id, attempts, alert } = entry;
    log[reason === entry.failure ? 'debug' : 'warn'](
      { alert_id: id, subject: alert.subject, attempts, reason },
      'an alert was not delivered, and will be tried again',
    );
    await alertQueue.postpone(
      entry,
      Math.max(retryAfterMs, exponentialBackoffMs(backoff, attempts)),
      reason,
    );
    // Otherwise a long queue would hammer an endpoint that fails fast.
    await pause(pollInterval, signal);
  };

  while (!signal.aborted) {
    for (const entry of await alertQueue.claim(concurrency - inFlight, timeout + LEASE_MARGIN_MS)) {
      inFlight += 1;
      void send(entry)
        .catch((err: unknown) => log.error({ err }, 'an alert could not be posted'))
        .finally(() => {
          inFlight -= 1;
          wake();
        });
    }
    await sleep(pollInterval);
  }
}

export interface Refusal {
  reason: string;
  /** How long the endpoint asked us to wait, or 0. */
  retryAfterMs: number;
}

/**
 * Posts JSON, and returns null after a 2xx. The reason quotes no error and no answer, since either
 * may hold a part of the URL.
 */
export async function postAlert(
  url: string,
  message: object,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Refusal | null> {
  const refusal = (what: string, waitMs = 0) => ({
    reason: `the alert endpoint ${what}`,
    retryAfterMs: waitMs,
  });
  try {
    const body = JSON.stringify(message);
    const { ok, status, headers } = await httpPost(url, { body, timeoutMs, signal });
    return ok ? null : refusal(describeStatus(status), retryAfterMs(headers));
  } catch (error) {
    return error instanceof NoAnswerError
      ? refusal(`gave no answer in ${describeDuration(timeoutMs)}`)
      : refusal(`could not be reached (${errorCode(error) ?? 'a malformed URL'})`);
  }
}
