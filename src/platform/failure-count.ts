/** How the latest requests to someone's server went. */
export interface FailureCount {
  failures: number;
  error: string | null;
}

export const NO_FAILURES: FailureCount = { failures: 0, error: null };

/** A new object for each failure, so that a reader can detect a change by identity. */
export function withFailure(previous: FailureCount | undefined, error: string): FailureCount {
  return { failures: (previous?.failures ?? 0) + 1, error };
}
