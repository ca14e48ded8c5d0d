import { exponentialBackoffMs } from '../backoff.js';
import { HOUR, MINUTE, SECOND } from '../duration.js';

type Headers = Record<string, string | string[] | number | undefined>;

/** A primary rate limit, as GitHub's last answer gave it. */
export interface Quota {
  limit: number;
  remaining: number;
  resetAtMs: number;
}

const numberIn = (headers: Headers, name: string) => {
  const value = Number(headers[name] ?? NaN);
  return Number.isFinite(value) ? value : undefined;
};

/** Undefined if the server sets no limit, as an Enterprise Server by default does not. */
export function readQuota(headers: Headers, nowMs: number): Quota | undefined {
  const [limit, remaining, reset] = ['limit', 'remaining', 'reset'].map((name) =>
    numberIn(headers, `x-ratelimit-${name}`),
  );
  if (limit === undefined || remaining === undefined || reset === undefined) return undefined;
  // No window is longer than an hour, whatever a wrong clock on either side suggests.
  return { limit, remaining, resetAtMs: Math.min(reset * SECOND, nowMs + HOUR) };
}

/** Answers overtake each other, and within one window the count only falls. */
export function newerQuota(known: Quota | undefined, seen: Quota): Quota {
  return known?.resetAtMs === seen.resetAtMs && known.remaining < seen.remaining ? known : seen;
}

/** How long an answer tells us to wait, or undefined if it is no rate limit. */
export function rateLimitWaitMs(
  { status, headers, message }: { status: number; headers: Headers; message: string },
  limitsInARow: number,
  nowMs: number,
): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const hintMs = retryAfterMs(headers);
  if (hintMs !== undefined) return hintMs;
  const quota = readQuota(headers, nowMs);
  if (quota?.remaining === 0) return Math.max(quota.resetAtMs - nowMs, SECOND);
  // A secondary limit may show nowhere but in the message.
  if (status === 403 && !/rate limit|abuse detection/i.test(message)) return undefined;
  return exponentialBackoffMs({ initial: MINUTE, max: 15 * MINUTE }, limitsInARow + 1);
}

/** `Retry-After`, at least 1 s. A date is read by the server's own clock, which `Date` gives. */
export function retryAfterMs(headers: Headers, maxMs = HOUR): number | undefined {
  const timeIn = (name: string) => Date.parse(String(headers[name]));
  const seconds = numberIn(headers, 'retry-after');
  const ms =
    seconds === undefined
      ? timeIn('retry-after') - (timeIn('date') || Date.now())
      : seconds * SECOND;
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(ms, SECOND), maxMs);
}

/** How long to hold back a request that must leave `reserve` (0 to 1) of the quota untouched. */
export function quotaWaitMs(quota: Quota | undefined, reserve: number, nowMs: number): number {
  if (!quota || (quota.remaining > 0 && quota.remaining >= quota.limit * reserve)) return 0;
  return Math.max(0, quota.resetAtMs - nowMs);
}
