import { setMaxListeners } from 'node:events';
import { MAX_CLAIM_LIMIT } from '../contracts/claims.js';
import { pause } from '../platform/deadline.js';
import { DAY, describeDuration, SECOND } from '../platform/duration.js';
import { classifyError, isOutage, UsageError } from '../platform/errors.js';
import { createSleeper } from '../platform/sleeper.js';
import { printableText } from '../platform/text/safe-text.js';
import { keepLease, type Lease } from './lease.js';
import { describeThrown } from './thrown.js';

export interface HandlerLoopOptions<Subject> {
  /** How many handlers run at once. The default is 1. */
  concurrency?: number;
  /** The wait when nothing is waiting, and between tries in an outage. The default is 1 s. */
  pollIntervalMs?: number;
  /** Ends the loop, once the handlers in hand have ended. */
  signal?: AbortSignal;
  /** Told of each error that the loop outlives. The default writes a line to standard error. */
  onError?: (error: unknown, subject?: Subject) => unknown;
}

/** What a handler's call may use of the loop. */
export interface Call {
  /** Aborts when the loop stops or the lease is lost. */
  signal: AbortSignal;
  lease: Lease;
  /** Repeats a request through an outage. It gives undefined if the loop stops first. */
  persist: <T>(request: () => Promise<T>) => Promise<T | undefined>;
}

/** A queue of leased subjects: the unnamed one, or a named bot's. */
export interface Queue<Claim extends { leaseMs: number }, Subject, Result> {
  /** Runs before the first claim. */
  open?: () => Promise<unknown>;
  claim: (limit: number, stopped: AbortSignal) => Promise<Claim[]>;
  /** Whether `claim` waits for work by itself. */
  waits?: boolean;
  /** A handler that takes longer has failed. */
  timeoutMs?: number;
  /** Whether no other handler may run in this process meanwhile. */
  runsAlone?: (claim: Claim) => boolean;
  subjectOf: (claim: Claim) => Subject;
  handle: (claim: Claim, call: Call) => Promise<Result>;
  renew: (claim: Claim) => Promise<{ leaseMs: number }>;
  finish: (claim: Claim, result: Result) => Promise<unknown>;
  /** Without a `failure`, the next bot gets it at once. */
  release: (claim: Claim, failure?: { error: unknown; isInterrupted: boolean }) => Promise<unknown>;
}

interface Loop {
  pollIntervalMs: number;
  stopped: AbortSignal;
}
type Named = { id: string; url?: string | null };
type Report = (error: unknown) => void;

const MAX_CONCURRENCY = 1000;

export function requireHandler(handler: unknown): void {
  if (typeof handler !== 'function') throw new UsageError('The handler must be a function.');
}

export async function runHandlerLoop<
  Claim extends { leaseMs: number },
  Subject extends Named,
  Result,
>(queue: Queue<Claim, Subject, Result>, options: HandlerLoopOptions<Subject>): Promise<void> {
  const { concurrency = 1, pollIntervalMs = SECOND } = options;
  const onError: NonNullable<typeof options.onError> = options.onError ?? printError;
  requireWithin('concurrency', concurrency, MAX_CONCURRENCY);
  requireWithin('pollIntervalMs', pollIntervalMs, DAY);

  const stop = new AbortController();
  const abort = () => stop.abort(options.signal?.reason);
  if (options.signal?.aborted) return;
  options.signal?.addEventListener('abort', abort);
  // Each handler in hand listens, and so does its wait in an outage.
  setMaxListeners(0, stop.signal);
  const loop: Loop = { pollIntervalMs, stopped: stop.signal };
  // An `onError` that throws must not keep a row from being given back.
  const reporter =
    (subject?: Subject): Report =>
    (error) =>
      void Promise.resolve()
        .then(() => onError(error, subject))
        .catch(printError);

  const inHand = new Set<Promise<void>>();
  const { wake, sleep } = createSleeper();
  try {
    if (queue.open) await persist(loop, reporter(), queue.open);
    while (!stop.signal.aborted) {
      // Claims no more than it can start, since a lease runs while its row would wait here.
      const limit = Math.min(concurrency - inHand.size, MAX_CLAIM_LIMIT);
      if (limit === 0) {
        await sleep();
        continue;
      }
      const claimed =
        (await persist(loop, reporter(), () => queue.claim(limit, stop.signal))) ?? [];
      for (const claim of claimed) {
        const turn = queue.runsAlone?.(claim) ? Promise.all(inHand) : undefined;
        const handling = handle(loop, reporter(queue.subjectOf(claim)), queue, claim, turn).then(
          () => {
            inHand.delete(handling);
            wake();
          },
        );
        inHand.add(handling);
        if (turn) await handling;
      }
      if (claimed.length < limit && !queue.waits) await pause(pollIntervalMs, stop.signal);
    }
  } finally {
    options.signal?.removeEventListener('abort', abort);
    stop.abort();
    await Promise.all(inHand);
  }
}

/** Never throws. A row that could be neither finished nor given back returns when its lease ends. */
async function handle<Claim extends { leaseMs: number }, Result>(
  loop: Loop,
  report: Report,
  queue: Queue<Claim, unknown, Result>,
  claim: Claim,
  turn: Promise<unknown> | undefined,
): Promise<void> {
  const { stopped } = loop;
  const work = new AbortController();
  const abort = () => work.abort(stopped.reason);
  stopped.addEventListener('abort', abort);
  const lease = keepLease(
    claim.leaseMs,
    () => queue.renew(claim),
    loop.pollIntervalMs,
    (reason) => work.abort(reason),
  );

  let end: () => Promise<unknown>;
  let timer: NodeJS.Timeout | undefined;
  try {
    if (turn) await turn;
    work.signal.throwIfAborted();
    stopped.throwIfAborted();
    const result = await new Promise<Result>((resolve, reject) => {
      const { timeoutMs } = queue;
      if (timeoutMs !== undefined)
        timer = setTimeout(() => {
          const late = new Error(
            `The handler did not return within its timeout of ${describeDuration(timeoutMs)}. Find what it waits for, or raise the option \`timeout\`.`,
          );
          reject(late);
          lease.end(late);
          work.abort(late);
        }, timeoutMs);
      queue
        .handle(claim, {
          signal: work.signal,
          lease,
          persist: (request) => persist(loop, report, request),
        })
        .then(resolve, reject);
    });
    end = () => queue.finish(claim, result);
  } catch (error) {
    // A handler that was told to stop has not failed on this row.
    const failure = stopped.aborted ? undefined : { error, isInterrupted: work.signal.aborted };
    if (failure) report(error);
    end = () => queue.release(claim, failure);
  }
  clearTimeout(timer);
  lease.end();
  stopped.removeEventListener('abort', abort);
  await persist(loop, report, end).catch(report);
}

/** Repeats a call through an outage, which it reports once. It gives up when the loop stops. */
async function persist<T>(
  { stopped, pollIntervalMs }: Loop,
  report: Report,
  call: () => Promise<T>,
): Promise<T | undefined> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (!isOutage(classifyError(error).errorClass)) throw error;
      if (attempt === 1) report(error);
    }
    await pause(pollIntervalMs, stopped);
    if (stopped.aborted) return undefined;
  }
}

function requireWithin(name: string, value: number, max: number): void {
  if (Number.isInteger(value) && value >= 1 && value <= max) return;
  throw new UsageError(`${name} must be a whole number from 1 to ${max}.`);
}

function printError(error: unknown, about?: Named): void {
  const subject = about ? ` ${about.url ?? about.id}:` : '';
  console.error(printableText(`hookwarden:${subject} ${describeThrown(error)}`));
}
