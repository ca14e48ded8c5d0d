import { setTimeout as delay } from 'node:timers/promises';
import { describeDuration, SECOND } from './duration.js';
import { ClassedError } from './errors.js';

/** Gives up on `work` after `ms`, as a network error. The work itself is not cancelled. */
export async function withDeadline<T>(work: Promise<T>, ms: number, who: string): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => {
      reject(new ClassedError('network', `${who} gave no answer in ${describeDuration(ms)}`));
    }, ms);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Gives `work` a signal that aborts with the caller's, or with a network error after `ms`. Unlike
 * `AbortSignal.any`, it leaves nothing behind on a caller's signal that lives for long.
 */
export async function withTimeout<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const cancel = () => controller.abort(outer?.reason);
  const timer = setTimeout(
    () => controller.abort(new ClassedError('network', `no answer in ${describeDuration(ms)}`)),
    ms,
  );
  outer?.addEventListener('abort', cancel);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', cancel);
  }
}

/** Waits for `ms`, or less if the signal aborts. It never throws. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(Math.max(0, ms), undefined, { signal }).catch(() => undefined);
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

const DRAIN_MS = 3.5 * SECOND;

/** Waits for `work`, but after the signal only for as long as a drain may take. */
export async function drained(work: Promise<void>, signal: AbortSignal): Promise<void> {
  await Promise.race([work, whenAborted(signal).then(() => pause(DRAIN_MS))]);
}
