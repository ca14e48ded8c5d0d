import { setTimeout as delay } from 'node:timers/promises';
import { describeDuration, MINUTE, SECOND } from '../duration.js';
import { RateLimitedError } from './errors.js';
import { newerQuota, quotaWaitMs, rateLimitWaitMs, readQuota, type Quota } from './rate-limit.js';

/** A `repair` leaves a share of the quota to the user's bot. `essential` work may use all of it. */
export type Priority = 'repair' | 'essential';

export interface BudgetSettings {
  reservePercent: number;
  pointsPerMinute: number;
}

/** GitHub's secondary limit, and the points that it charges. */
const SECONDARY_POINTS_PER_MINUTE = 900;
const WRITE_POINTS = 5;
const WRITE_GAP_MS = SECOND;
/**
 * A bot's sweep reads in a server, while a worker spends its own points on repairs and the sweep's writes
 * take 320 more. With this share, the three leave 100 of GitHub's 900 to fresh events.
 */
const SWEEP_SHARE = 0.2;
/** The longest list of files takes 31 requests, and is begun again if they do not fit. */
const MIN_SWEEP_POINTS = 40;

type Headers = Parameters<typeof readQuota>[0];

/** A server that sets no hourly limit, or one above the secondary limit, has that one off too. */
export const hasSecondaryLimit = (quota: Quota | undefined) =>
  quota !== undefined && quota.limit <= SECONDARY_POINTS_PER_MINUTE * 60;

/**
 * The rate limits of one token or installation, as far as this process has seen them.
 * `isLimited` is for a caller whose own answers do not show them.
 */
export function createBudget(name: string, settings: BudgetSettings, isLimited?: () => boolean) {
  let quota: Quota | undefined;
  let blockedUntilMs = 0;
  let limitsInARow = 0;
  let nextWriteMs = 0;
  // When each point of the last minute was spent. Repairs cannot crowd out what is essential.
  const spent: Record<Priority, number[]> = { repair: [], essential: [] };

  function refuseIfLimited(priority: Priority): void {
    const nowMs = Date.now();
    const reserve = priority === 'repair' ? settings.reservePercent / 100 : 0;
    const waitMs = Math.max(blockedUntilMs - nowMs, quotaWaitMs(quota, reserve, nowMs));
    if (waitMs <= 0) return;
    const why =
      blockedUntilMs > nowMs || quota?.remaining === 0
        ? 'is rate-limited'
        : 'has only its reserve left';
    throw new RateLimitedError(`${name} ${why}, for ${describeDuration(waitMs)} more`, waitMs);
  }

  function allowanceOf(isSweep: boolean): number {
    const all = settings.pointsPerMinute;
    return isSweep ? Math.min(all, Math.max(Math.floor(all * SWEEP_SHARE), MIN_SWEEP_POINTS)) : all;
  }

  function paceMs(priority: Priority, points: number, write: boolean, allowance: number): number {
    const nowMs = Date.now();
    const recent = spent[priority];
    while ((recent[0] ?? Infinity) <= nowMs - MINUTE) recent.shift();
    const paced = hasSecondaryLimit(quota) || isLimited?.();
    const over = paced ? recent.length + points - allowance : 0;
    const freeAtMs = over > 0 ? (recent[over - 1] ?? nowMs) + MINUTE : 0;
    return Math.max(freeAtMs, write ? nextWriteMs : 0) - nowMs;
  }

  return {
    quota: () => quota,

    /** Waits out our own pacing, which is a minute at most. A longer wait is thrown, and so is any of a sweep, which never `waits`. */
    async admit(
      priority: Priority,
      write: boolean,
      signal?: AbortSignal,
      waits = true,
    ): Promise<void> {
      const points = write ? WRITE_POINTS : 1;
      for (;;) {
        refuseIfLimited(priority);
        const waitMs = paceMs(priority, points, write, allowanceOf(!waits));
        if (waitMs <= 0) break;
        // Long enough for all the requests of one piece of work to fit.
        if (!waits)
          throw new RateLimitedError(
            `${name} has used up this minute's requests`,
            waitMs + 5 * SECOND,
          );
        await delay(waitMs, undefined, { signal });
      }
      spent[priority].push(...Array<number>(points).fill(Date.now()));
      if (write) nextWriteMs = Date.now() + WRITE_GAP_MS;
    },

    /** Learns from an answer, and returns the error to throw if it is a rate limit. */
    observe(status: number, headers: Headers, message = ''): RateLimitedError | undefined {
      const nowMs = Date.now();
      const seen = readQuota(headers, nowMs);
      if (seen) quota = newerQuota(quota, seen);
      const waitMs = rateLimitWaitMs({ status, headers, message }, limitsInARow, nowMs);
      // Requests that were already under way count as the same rate limit.
      if (blockedUntilMs <= nowMs) limitsInARow = waitMs === undefined ? 0 : limitsInARow + 1;
      else if (waitMs !== undefined)
        return new RateLimitedError(`${name} is rate-limited`, blockedUntilMs - nowMs);
      if (waitMs === undefined) return undefined;
      blockedUntilMs = nowMs + waitMs;
      return new RateLimitedError(
        `${name} is rate-limited for ${describeDuration(waitMs)}`,
        waitMs,
      );
    },
  };
}

export type Budget = ReturnType<typeof createBudget>;
