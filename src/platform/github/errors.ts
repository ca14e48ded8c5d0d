import { ClassedError } from '../errors.js';

/**
 * GitHub asked us to wait, or we held the request back to spare a quota. Either way nothing was
 * learnt, so the row that needed the request spends none of its attempts.
 */
export class RateLimitedError extends ClassedError {
  declare readonly retryAfterMs: number;

  constructor(message: string, retryAfterMs: number) {
    super('service', message, { retryAfterMs });
  }
}

/** GitHub answered with a 3xx or a 4xx that is no rate limit. A 404 may only mean "no access". */
export class GitHubRefusal extends ClassedError {
  readonly status: number;
  /** From the answer's `Date`. */
  readonly serverTimeMs: number | undefined;

  constructor(status: number, message: string, serverTimeMs?: number) {
    super('unknown', message);
    this.status = status;
    this.serverTimeMs = serverTimeMs;
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is GitHubRefusal {
  return (
    error instanceof GitHubRefusal && (statuses.length === 0 || statuses.includes(error.status))
  );
}
