import { DAY, HOUR, MINUTE } from '../../../platform/duration.js';
import type { Timing } from './task.js';
import { floorTo, localDate, nextHourAfter, timeOnDate } from './wall-clock.js';

/**
 * A clock that is set back repeats no run. But a start this far ahead was stamped by a wrong
 * clock, and to wait for it could block the task for years.
 */
const MAX_SET_BACK_MS = DAY;

export function isDue(task: Timing, lastStartedAt: Date | null, now: Date): boolean {
  return nextDueAt(task, lastStartedAt, now) <= now;
}

/** The first moment, from `now` on, at which the task is due. So it is `now` for a due task. */
export function nextDueAt(task: Timing, lastStartedAt: Date | null, now: Date): Date {
  if (lastStartedAt === null) return new Date(Math.max(+now, firstPeriod(task, +now)));
  if (+lastStartedAt - +now > MAX_SET_BACK_MS) return now;
  return new Date(Math.max(+now, periodAfter(task, +lastStartedAt)));
}

function firstPeriod({ rule, timezone }: Timing, now: number): number {
  if (rule.kind !== 'daily_at') return now;
  return timeOnDate(timezone, localDate(timezone, now), timeOfDay(rule)) ?? now;
}

/**
 * When the first period after a start begins. A start settles every period that began before it,
 * and none that begins later: a catch-up at 00:10 is yesterday's 23:30, and leaves today's alone.
 */
export function periodAfter({ rule, timezone }: Timing, startedAt: number): number {
  const nextMultiple = (periodMs: number) => floorTo(startedAt, periodMs) + periodMs;
  if (rule.kind === 'every_minutes') return nextMultiple(rule.minutes * MINUTE);
  if (rule.kind === 'daily_at') return nextDaily(timezone, timeOfDay(rule), startedAt);
  switch (rule.unit) {
    case 'minute':
      return nextMultiple(MINUTE);
    case 'hour':
      return nextHourAfter(timezone, startedAt);
    case 'day':
      return nextDaily(timezone, 0, startedAt);
  }
}

function timeOfDay({ hour, minute }: { hour: number; minute: number }): number {
  return hour * HOUR + minute * MINUTE;
}

function nextDaily(zone: string, timeOfDayMs: number, after: number): number {
  for (let date = localDate(zone, after); ; date += DAY) {
    const instant = timeOnDate(zone, date, timeOfDayMs);
    // Written so that an invalid date, which compares false with anything, ends the search.
    if (instant !== undefined && !(instant <= after)) return instant;
  }
}
