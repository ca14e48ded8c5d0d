import { IANAZone } from 'luxon';
import { z } from 'zod';
import { DAY, HOUR, MINUTE } from '../../../platform/duration.js';
import { closestWord } from '../../../platform/text/suggest.js';

/*
 * An instant is milliseconds since the epoch. A wall time is what a zone's clocks show, counted the
 * same way. Luxon gives only the offsets: it would move 02:30 in a gap to 03:30, not to 03:00.
 */

export function offsetAt(zone: string, instant: number) {
  return zone === 'UTC' ? 0 : Math.round(IANAZone.create(zone).offset(instant) * MINUTE);
}

export const floorTo = (time: number, unitMs: number) => Math.floor(time / unitMs) * unitMs;

/** The instant at which the offset changes, given one before it and one at or after it. */
export function jumpBetween(zone: string, before: number, after: number): number {
  const offset = offsetAt(zone, before);
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (offsetAt(zone, middle) === offset) before = middle;
    else after = middle;
  }
  return after;
}

/** The first instant at which the clocks show this time, or have jumped past it. */
function firstReached(zone: string, wall: number): number {
  const byOldOffset = wall - offsetAt(zone, wall - DAY);
  const byNewOffset = wall - offsetAt(zone, byOldOffset);
  const isShown = byNewOffset === byOldOffset || byNewOffset + offsetAt(zone, byNewOffset) === wall;
  return isShown ? byNewOffset : jumpBetween(zone, byNewOffset, byOldOffset);
}

/** The wall time of the midnight that starts this instant's local date. */
export function localDate(zone: string, instant: number): number {
  return floorTo(instant + offsetAt(zone, instant), DAY);
}

/** When a local date reaches a time of day. Undefined if the zone left out that whole date. */
export function timeOnDate(zone: string, date: number, timeOfDayMs: number): number | undefined {
  const instant = firstReached(zone, date + timeOfDayMs);
  const isLeftOut = localDate(zone, instant) > date && firstReached(zone, date) === instant;
  return isLeftOut ? undefined : instant;
}

/** An hour starts when the clocks show :00, even for the second time, or jump into another hour. */
export function nextHourAfter(zone: string, instant: number): number {
  const offset = offsetAt(zone, instant);
  const hour = floorTo(instant + offset, HOUR);
  const end = hour + HOUR - offset;
  if (offsetAt(zone, end) === offset) return end;
  const jump = jumpBetween(zone, instant, end);
  const shown = jump + offsetAt(zone, jump);
  return shown > hour && shown < hour + HOUR ? nextHourAfter(zone, jump) : jump;
}

/** Node also takes offsets, and abbreviations that IANA has not: to it, BST is Bangladesh. */
const NOT_IANA = /^[^a-z]|^(?!UTC|UCT|GMT|[CEMW]ET|[EHM]ST|PRC|RO[CK])[a-z]{3}$/i;

export function isTimeZone(name: string): boolean {
  return !NOT_IANA.test(name) && IANAZone.create(name).isValid;
}

/** The zone that was most likely meant by a misspelled name, or by a city alone. */
function closestTimeZone(typed: string): string | undefined {
  const cityOf = (name: string) => name.slice(name.lastIndexOf('/') + 1);
  // An abbreviation is a few letters away from many short names, and means none of them.
  if (!/^[a-z_ -]{4,}$/i.test(cityOf(typed))) return undefined;
  // Node's list has no US/Eastern, and has Asia/Kolkata only by its old name.
  const unlisted = ['US', 'Asia', 'Europe'].map((area) => `${area}/${cityOf(typed)}`);
  const zones = [...Intl.supportedValuesOf('timeZone'), ...unlisted.filter(isTimeZone)];
  const city = closestWord(cityOf(typed), zones.map(cityOf));
  return zones.find((name) => cityOf(name) === city) ?? closestWord(typed, zones);
}

export const timeZoneName = z
  .string('must be an IANA time zone, such as America/New_York')
  .trim()
  .refine(isTimeZone, {
    error: ({ input }) =>
      `is not an IANA time zone. Use a name such as ${closestTimeZone(String(input)) ?? 'America/New_York or UTC'}`,
  });
