/** GitHub is no older. An earlier time is a duration, or is in seconds. */
const EARLIEST_MS = Date.UTC(2008, 0);
const YEAR_10000_MS = Date.UTC(10000, 0);

/** Undefined for what is no time. */
export function readWakeAt(given: unknown): Date | undefined {
  // `Date` takes "45" for a year.
  const isText = typeof given === 'string' && /\d{4}/.test(given) && Number.isNaN(Number(given));
  if (!isText && typeof given !== 'number' && !(given instanceof Date)) return undefined;
  const time = new Date(given);
  return time.getTime() >= EARLIEST_MS && time.getTime() < YEAR_10000_MS ? time : undefined;
}
