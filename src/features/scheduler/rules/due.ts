import { DAY, HOUR, MINUTE } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import { nextCronTime } from '../../../core/time/rules/cron.js';
import type { Task, Timing } from './task.js';
import {
  floorTo,
  localDate,
  nextHourAfter,
  timeOnDate,
} from '../../../core/time/rules/time-zone.js';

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
function periodAfter({ rule, timezone }: Timing, startedAt: number): number {
  const nextMultiple = (periodMs: number) => floorTo(startedAt, periodMs) + periodMs;
  if (rule.kind === 'every_minutes') return nextMultiple(rule.minutes * MINUTE);
  if (rule.kind === 'cron') return nextCronTime(rule.expression, timezone, startedAt);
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

function timeOfDay({ hour, minute }: { hour: number; minute: number }) {
  return hour * HOUR + minute * MINUTE;
}

function nextDaily(zone: string, timeOfDayMs: number, after: number): number {
  for (let date = localDate(zone, after); ; date += DAY) {
    const instant = timeOnDate(zone, date, timeOfDayMs);
    // Written so that an invalid date, which compares false with anything, ends the search.
    if (instant !== undefined && !(instant <= after)) return instant;
  }
}

/** The times at which a rule's next periods begin. */
export function nextTimes(task: Timing, after: Date, count = 3): Date[] {
  let at = +after;
  return Array.from({ length: count }, () => new Date((at = periodAfter(task, at))));
}

export const MAX_PREVIEW_RUNS = 100_000;

/** The runs after `from`, up to and including `to`: in time order, and then in file order. */
export function previewRuns(tasks: Task[], from: Date, to: Date): { task: Task; at: Date }[] {
  const runs: { task: Task; at: number }[] = [];
  for (const task of tasks) {
    for (let at = periodAfter(task, +from); at <= +to; at = periodAfter(task, at)) {
      if (runs.push({ task, at }) > MAX_PREVIEW_RUNS) {
        throw new UsageError(
          `This span has over ${MAX_PREVIEW_RUNS} runs, the most that a preview lists. Bring --from and --to closer together.`,
        );
      }
    }
  }
  return runs.sort((a, b) => a.at - b.at).map(({ task, at }) => ({ task, at: new Date(at) }));
}
