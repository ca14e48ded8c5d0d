import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';

/** No check waits for more than two steps in a row, so the doctor is done within 10 s. */
export const STEP_MS = 4 * SECOND;

export function tryStep<T>(
  who: string,
  work: () => Promise<T>,
  limitMs = STEP_MS,
): Promise<{ value: T } | { error: unknown }> {
  return withDeadline(Promise.resolve().then(work), limitMs, who).then(
    (value) => ({ value }),
    (error: unknown) => ({ error }),
  );
}
