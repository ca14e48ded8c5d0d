import { pause } from '../../platform/deadline.js';
import { MINUTE, SECOND } from '../../platform/duration.js';

const PATIENCE_MS = 100;
const FIRST_PATIENCE_MS = SECOND;
const MAX_AGE_MS = MINUTE;

/**
 * For a figure that may be slow to read, such as the count of a huge backlog. One read is under way at
 * a time. If it is late, the one before stands in. Undefined if it failed, or none is recent.
 */
export function recent<T>(read: () => Promise<T>): () => Promise<T | undefined> {
  let last: { value: T; atMs: number } | undefined;
  let reading: Promise<unknown> | undefined;
  const known = () => (last && Date.now() - last.atMs < MAX_AGE_MS ? last.value : undefined);
  return async () => {
    reading ??= read()
      .then(
        (value) => (last = { value, atMs: Date.now() }),
        () => (last = undefined),
      )
      .finally(() => (reading = undefined));
    await Promise.race([reading, pause(known() === undefined ? FIRST_PATIENCE_MS : PATIENCE_MS)]);
    return known();
  };
}
