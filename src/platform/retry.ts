import { pause } from './deadline.js';
import { SECOND } from './duration.js';
import { classifyError, isOutage } from './errors.js';
import type { Logger } from './log.js';

const RETRY_MS = 2 * SECOND;

/**
 * Repeats `work` for as long as it fails for an outage, and gives undefined if the signal aborts
 * first. This is for what a process needs before Temporal can retry anything for it.
 */
export async function retryUntilAvailable<T>(
  service: string,
  log: Logger,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T | undefined> {
  for (let attempt = 1; !signal.aborted; attempt++) {
    try {
      const result = await work();
      if (attempt > 1) log.info(`${service} is back`);
      return result;
    } catch (err) {
      if (!isOutage(classifyError(err).errorClass)) throw err;
      if (attempt === 1) log.warn({ err }, `waiting for ${service}`);
      await pause(RETRY_MS, signal);
    }
  }
  return undefined;
}
