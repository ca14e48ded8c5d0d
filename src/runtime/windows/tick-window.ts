import { pause } from '../../platform/deadline.js';
import { DAY } from '../../platform/duration.js';
import { duration, loopFields } from '../../platform/settings/fields.js';
import type { StepContext } from '../step.js';
import type { Window } from './window.js';

// A Temporal cycle for each tick of each repository would be more than a small server can do. So a
// per-repository worker ticks inside one long window, with its sleep between the ticks.

export function tickFields(sleep: string) {
  return {
    ...loopFields(sleep),
    window: duration('5m', { maxMs: DAY }).describe('How long one cycle goes on ticking.'),
  };
}

/** A run outside the loop makes one tick, unless it is given a window. */
export const tickingWindow = ({ window }: { window: number }, { once }: { once: boolean }) => ({
  ms: once ? 0 : window,
});

export type Counts = Record<string, number>;

export interface Ticker {
  intervalMs: number;
  /** Spreads the repositories' ticks over the interval. */
  firstAfterMs?: number;
  /** Returns what to add to the run's counts, and how long to wait if the interval is too short. */
  tick: () => Promise<{ counts: Counts; waitMs?: number }>;
}

export async function tickWindow(
  { signal, savedProgress, saveProgress }: StepContext,
  { deadlineMs, lengthMs }: Window,
  { intervalMs, firstAfterMs = 0, tick }: Ticker,
): Promise<Counts> {
  const total = (savedProgress ?? {}) as Counts;
  await pause(Math.min(firstAfterMs, lengthMs / 2), signal);
  while (!signal.aborted) {
    const { counts, waitMs = 0 } = await tick();
    for (const [name, count] of Object.entries({ ...counts, ticks: 1 }))
      total[name] = (total[name] ?? 0) + count;
    saveProgress(total);
    const nextMs = Date.now() + Math.max(intervalMs, waitMs);
    await pause(Math.min(nextMs, deadlineMs) - Date.now(), signal);
    if (nextMs >= deadlineMs) break;
  }
  return total;
}
