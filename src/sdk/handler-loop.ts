import { setMaxListeners } from 'node:events';
import { MAX_CLAIM_LIMIT, type ClaimItem } from '../features/bots/rules/items.js';
import { pause } from '../platform/deadline.js';
import { DAY, SECOND } from '../platform/duration.js';
import { classifyError, describeError, isOutage, UsageError } from '../platform/errors.js';
import { printableText } from '../platform/text/safe-text.js';
import type { Claims } from './claims.js';

/**
 * To return is to finish the pull request, and to throw is to give it back. `signal` aborts when
 * the loop stops or the lease is lost. A handler that gives up then must throw.
 */
export type Handler = (pullRequest: ClaimItem, context: { signal: AbortSignal }) => unknown;

export interface HandleOptions {
  /** How many handlers run at once. The default is 1. */
  concurrency?: number;
  /** Takes only the pull requests of this `owner/name` or id. */
  repository?: string;
  /** The wait when nothing is waiting, and between tries in an outage. The default is 1 s. */
  pollIntervalMs?: number;
  /** Ends the loop, once the handlers in hand have ended. */
  signal?: AbortSignal;
  /** Told of each error that the loop outlives. The default writes a line to standard error. */
  onError?: (error: unknown, pullRequest?: ClaimItem) => unknown;
}

interface Loop {
  claims: Claims;
  handler: Handler;
  pollIntervalMs: number;
  stopped: AbortSignal;
  report: (error: unknown, pullRequest?: ClaimItem) => void;
}

const MAX_CONCURRENCY = 1000;
/** So one or two renewals may fail before the lease is lost. */
const RENEWALS_PER_LEASE = 3;

export async function runHandlerLoop(
  claims: Claims,
  handler: Handler,
  options: HandleOptions = {},
): Promise<void> {
  const { concurrency = 1, pollIntervalMs = SECOND, repository } = options;
  const onError: NonNullable<HandleOptions['onError']> = options.onError ?? printError;
  if (typeof handler !== 'function') throw new UsageError('The handler must be a function.');
  requireWithin('concurrency', concurrency, MAX_CONCURRENCY);
  requireWithin('pollIntervalMs', pollIntervalMs, DAY);

  const stop = new AbortController();
  const abort = () => stop.abort(options.signal?.reason);
  if (options.signal?.aborted) return;
  options.signal?.addEventListener('abort', abort);
  // Each handler in hand listens, and so does its wait in an outage.
  setMaxListeners(0, stop.signal);
  const loop: Loop = {
    claims,
    handler,
    pollIntervalMs,
    stopped: stop.signal,
    // An `onError` that throws must not keep a row from being given back.
    report: (...args) =>
      void Promise.resolve()
        .then(() => onError(...args))
        .catch(printError),
  };

  const inHand = new Set<Promise<void>>();
  let wake: (() => void) | undefined;
  try {
    while (!stop.signal.aborted) {
      // Claims no more than it can start, since a lease runs while its row would wait here.
      const limit = Math.min(concurrency - inHand.size, MAX_CLAIM_LIMIT);
      if (limit === 0) {
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      const claimed = (await persist(loop, () => claims.claim({ limit, repository }))) ?? [];
      for (const pullRequest of claimed) {
        const handling = handle(loop, pullRequest).then(() => {
          inHand.delete(handling);
          wake?.();
        });
        inHand.add(handling);
      }
      if (claimed.length < limit) await pause(pollIntervalMs, stop.signal);
    }
  } finally {
    options.signal?.removeEventListener('abort', abort);
    stop.abort();
    await Promise.all(inHand);
  }
}

/** Never throws. A row that could be neither finished nor given back returns when its lease ends. */
async function handle(loop: Loop, pullRequest: ClaimItem): Promise<void> {
  const { claims, stopped } = loop;
  // The handler may change its argument.
  const claim = { ...pullRequest };
  const work = new AbortController();
  const abort = () => work.abort(stopped.reason);
  stopped.addEventListener('abort', abort);
  const done = new AbortController();
  void keepLease(loop, claim, done.signal, (reason) => work.abort(reason));

  let end = () => claims.finish(claim);
  try {
    stopped.throwIfAborted();
    await loop.handler(pullRequest, { signal: work.signal });
  } catch (error) {
    if (!stopped.aborted) loop.report(error, claim);
    // A handler that was told to stop has not failed on this row, so the next bot gets it at once.
    const delay = stopped.aborted ? '0s' : undefined;
    end = () => claims.release(claim, { delay });
  }
  done.abort();
  stopped.removeEventListener('abort', abort);
  await persist(loop, end, claim).catch((error: unknown) => loop.report(error, claim));
}

/** Goes by lengths of time and not by `leaseExpiresAt`, so the two clocks need not agree. */
async function keepLease(
  { claims, pollIntervalMs }: Loop,
  claim: ClaimItem,
  done: AbortSignal,
  lose: (reason: unknown) => void,
): Promise<void> {
  const expireIn = (ms: number) =>
    setTimeout(() => lose(new Error('The lease ran out, since it could not be renewed.')), ms);
  let { leaseMs } = claim;
  let expiry = expireIn(leaseMs);
  let waitMs = leaseMs / RENEWALS_PER_LEASE;
  for (;;) {
    await pause(waitMs, done);
    if (done.aborted) break;
    try {
      ({ leaseMs } = await claims.renew(claim));
      clearTimeout(expiry);
      expiry = expireIn(leaseMs);
      waitMs = leaseMs / RENEWALS_PER_LEASE;
    } catch (error) {
      if (!isOutage(classifyError(error).errorClass)) {
        // A renewal that the claim's own end overtook is no loss.
        if (!(done.aborted as boolean)) lose(error);
        break;
      }
      waitMs = Math.min(waitMs, pollIntervalMs);
    }
  }
  clearTimeout(expiry);
}

/** Repeats a call through an outage, which it reports once. It gives up when the loop stops. */
async function persist<T>(
  { stopped, pollIntervalMs, report }: Loop,
  call: () => Promise<T>,
  claim?: ClaimItem,
): Promise<T | undefined> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (!isOutage(classifyError(error).errorClass)) throw error;
      if (attempt === 1) report(error, claim);
    }
    await pause(pollIntervalMs, stopped);
    if (stopped.aborted) return undefined;
  }
}

function requireWithin(name: string, value: number, max: number): void {
  if (Number.isInteger(value) && value >= 1 && value <= max) return;
  throw new UsageError(`${name} must be a whole number from 1 to ${max}.`);
}

function printError(error: unknown, pullRequest?: ClaimItem): void {
  const subject = pullRequest ? ` pull request ${pullRequest.url ?? pullRequest.id}:` : '';
  console.error(printableText(`hookwarden:${subject} ${describeError(error)}`));
}
