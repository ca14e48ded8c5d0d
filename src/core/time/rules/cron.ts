import { hash } from 'node:crypto';
import { Cron } from 'croner';
import { DAY } from '../../../platform/duration.js';
import { floorTo, jumpBetween, offsetAt, timeOnDate } from './time-zone.js';

// Croner reads the fields and finds the next wall time. Zones are ours, so that every rule treats a
// clock change alike.

const NICKNAMES = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

const FIELDS = [
  { title: 'minute', min: 0, max: 59 },
  { title: 'hour', min: 0, max: 23 },
  { title: 'day of the month', min: 1, max: 31 },
  { title: 'month', min: 1, max: 12, names: 'jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec' },
  { title: 'day of the week', min: 0, max: 7, names: 'sun|mon|tue|wed|thu|fri|sat' },
];

export class CronError extends Error {}

/** One item of a field's list, as Croner takes it. It refuses what only Croner knows, such as `L` and `#`. */
function readItem(item: string, field: (typeof FIELDS)[number], expression: string) {
  const { min, max, names = '\\d+' } = field;
  const value = `(\\d+|${names})`;
  const [, low, high] = /^(\d*)~(\d*)$/.exec(item) ?? [];
  if (low !== undefined) {
    // A random time, in cronie. This one must stay the same from tick to tick.
    const [from, to] = [Number(low || min), Number(high || max)];
    const chance = parseInt(hash('sha256', expression).slice(0, 8), 16);
    return from <= to ? String(from + (chance % (to - from + 1))) : undefined;
  }
  const match = new RegExp(`^(?:\\*|${value}(?:-${value})?)(?:/(\\d+))?$`).exec(item);
  if (!match) return undefined;
  const [, first = String(min), last, step] = match;
  // Sunday is both 0 and 7, so it may end a range too.
  if (max === 7 && /^(0+|sun)$/.test(last ?? '') && !/^(0+|sun)$/.test(first))
    return readItem(
      item.replace(/^\w+-\w+/, `${/\d/.test(first) ? first : names.split('|').indexOf(first)}-7`),
      field,
      expression,
    );
  if (step === undefined) return item;
  // Cron takes a step that is longer than the field, as in `*/60`, and stops at the first value.
  if (Number(step) > max - min) return first;
  return last === undefined && !item.startsWith('*') ? `${first}-${max}/${step}` : item;
}

function compile(expression: string) {
  const text = expression.trim().toLowerCase();
  const parts = (NICKNAMES.get(text) ?? text).split(/\s+/);
  if (parts.length !== FIELDS.length)
    throw new CronError(
      `must have five fields, such as '30 2 * * 1', or be one of ${[...NICKNAMES.keys()].join(', ')}`,
    );
  const fields = FIELDS.map((field, index) => {
    const typed = parts[index] ?? '';
    const items = typed.split(',').map((item) => readItem(item, field, text));
    try {
      const alone = FIELDS.map((other) => (other === field ? items.join() : '*'));
      if (!items.includes(undefined) && new Cron(alone.join(' ')).getPattern()) return items.join();
    } catch {
      // Croner's message does not say which field.
    }
    throw new CronError(
      `has "${typed}" as its ${field.title}. Use *, ${field.min} to ${field.max}, a rising range such as 1-5, a list or a step such as */2`,
    );
  });
  const isAny = (index: number) => parts[index]?.startsWith('*') ?? false;
  // With both days restricted, either is enough. Cron looks only at the first character to tell.
  const cron = new Cron(fields.join(' '), { utcOffset: 0, domAndDow: isAny(2) || isAny(4) });
  const nextWall = (wall: number) => cron.nextRun(new Date(wall))?.getTime() ?? Infinity;
  if (nextWall(Date.UTC(2000, 0)) === Infinity)
    throw new CronError('can never fire, since none of its months has that day');
  return { nextWall, followsClock: isAny(0) || isAny(1) };
}

const MAX_COMPILED = 10_000;
const compiled = new Map<string, ReturnType<typeof compile>>();

/** Throws a `CronError` whose message follows the name of the key. */
export function parseCron(expression: string) {
  const result = compiled.get(expression) ?? compile(expression);
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  compiled.set(expression, result);
  return result;
}

/** The first instant after `after` at which it fires. */
export function nextCronTime(expression: string, zone: string, after: number): number {
  const { nextWall, followsClock } = parseCron(expression);
  // As in cron, only a rule whose minute and hour are both fixed is kept from a repeated or a skipped hour.
  if (followsClock) return nextShown(nextWall, zone, after);
  for (let wall = nextWall(after + offsetAt(zone, after)); wall < Infinity; wall = nextWall(wall)) {
    const instant = timeOnDate(zone, floorTo(wall, DAY), wall - floorTo(wall, DAY));
    if (instant !== undefined && instant > after) return instant;
  }
  return Infinity;
}

/** When the clocks next show a time that matches, even for the second time. */
function nextShown(nextWall: (wall: number) => number, zone: string, after: number): number {
  for (let from = after; ;) {
    const offset = offsetAt(zone, from + 1);
    const instant = nextWall(from + offset) - offset;
    if (instant === Infinity) return instant;
    // No zone changes its clocks and changes them back within a day.
    const until = Math.min(instant, from + DAY);
    if (offsetAt(zone, until) !== offset) from = jumpBetween(zone, from + 1, until) - 1;
    else if (until === instant) return instant;
    else from = until;
  }
}
