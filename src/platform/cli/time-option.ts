import { InvalidArgumentError, Option } from 'commander';
import { DateTime } from 'luxon';
import { parseDuration } from '../duration.js';

/** ISO 8601, from a whole date on. A time without a zone is in UTC. */
export function parseIsoTime(text: string): Date | undefined {
  const iso = text.trim().replace(' ', 'T');
  const time = DateTime.fromISO(iso, { zone: 'UTC' });
  // Luxon would also take a year alone, or a time of day alone.
  return time.isValid && /^\d{4}-\d\d-\d\d/.test(iso) ? time.toJSDate() : undefined;
}

/** A moment, typed as an age such as `3d` or in ISO 8601. */
export function timeOption(flags: string): Option {
  return new Option(flags, 'an age such as 3d, or a time such as 2026-01-31T12:00Z').argParser(
    (text) => {
      const ageMs = parseDuration(text);
      const time = ageMs === undefined ? parseIsoTime(text) : new Date(Date.now() - ageMs);
      if (time && !Number.isNaN(time.getTime())) return time;
      throw new InvalidArgumentError(
        'Use an age such as 90m or 3d, or a time such as 2026-01-31T12:00Z.',
      );
    },
  );
}
