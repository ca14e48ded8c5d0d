import { pause } from '../../platform/deadline.js';
import { MINUTE, SECOND } from '../../platform/duration.js';

const MAX_WAIT_MS = 100;
const FIRST_MAX_WAIT_MS = SECOND;
const MAX_AGE_MS = MINUTE;

/**
 * For a figure that may be slow to read, such as the count of a huge backlog. One read is under way at
 * a time. If it is late, the previous value is used. Undefined if it failed, or none is recent.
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
    await Promise.race([reading, pause(known() === undefined ? FIRST_MAX_WAIT_MS : MAX_WAIT_MS)]);
    return known();
  };
}
