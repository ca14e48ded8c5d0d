import type { Failure } from './errors.js';

export type Backoff = Record<'network' | 'service' | 'unknown', { initial: number; max: number }>;

/** How many failures of one class came in a row. */
export interface Streak {
  errorClass: Failure['errorClass'];
  count: number;
}

/** The wait after the `count`th try in a row. */
export function exponentialBackoffMs(
  { initial, max }: { initial: number; max: number },
  count: number,
): number {
  return Math.min(max, initial * 2 ** (count - 1));
}

export function extendStreak(streak: Streak | null, { errorClass }: Failure): Streak {
  return { errorClass, count: streak?.errorClass === errorClass ? streak.count + 1 : 1 };
}

/** The wait doubles from `initial` to `max`, unless the server named one. */
export function backoffMs(backoff: Backoff, streak: Streak, retryAfterMs?: number): number {
  if (retryAfterMs !== undefined) return Math.max(1, retryAfterMs);
  return exponentialBackoffMs(
    backoff[streak.errorClass === 'permanent' ? 'unknown' : streak.errorClass],
    streak.count,
  );
}
