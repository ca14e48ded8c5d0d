import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isDue, nextDueAt, previewRuns } from '../../../../src/features/scheduler/rules/due.js';
import { describeRule } from '../../../../src/features/scheduler/rules/task.js';
import { DAY, HOUR, MINUTE } from '../../../../src/platform/duration.js';

const NEW_YORK = 'America/New_York';
const LORD_HOWE = 'Australia/Lord_Howe';
const utc = (text) => text && new Date(`${text}Z`);
const minutes = (count) => ({ rule: { kind: 'every_minutes', minutes: count }, timezone: 'UTC' });
const every = (unit, timezone = 'UTC') => ({ rule: { kind: 'every', unit }, timezone });
const daily = (hour, minute, timezone = 'UTC') => ({
  rule: { kind: 'daily_at', hour, minute },
  timezone,
});
const runs = (task, from, to) => previewRuns([task], from, to).map(({ at }) => at);

it.each([
  ['a new task is due at once', minutes(7), null, '10:01:30', true],
  ['so is a new hourly one', every('hour'), null, '10:01', true],
  ['so is a new `every: day`', every('day'), null, '10:01', true],
  ['a new daily task waits for its time', daily(10, 30), null, '10:29:59', false],
  ['a new daily task runs at its time', daily(10, 30), null, '10:30', true],
  ['a new daily task runs if its time has passed', daily(10, 30), null, '23:59', true],
  ['periods count from the epoch, not the start', minutes(5), '10:04:59', '10:05', true],
  ['a period runs once', minutes(5), '10:05', '10:09:59', false],
  ['a new minute is due', every('minute'), '10:00:59', '10:01', true],
  ['the same minute is not', every('minute'), '10:00', '10:00:59', false],
  ['a daily task runs once', daily(10, 30), '10:30', '23:59', false],
  ['a start before the time is not that run', daily(10, 30), '01:00', '10:30', true],
  ['a clock set back repeats no period', minutes(5), '10:05', '10:01', false],
  ['a clock set back repeats no hour', every('hour'), '10:00', '09:00', false],
  ['a clock set back repeats no day', daily(10, 30), '10:30:05', '10:30', false],
])('%s', (_name, task, last, now, due) => {
  expect(isDue(task, utc(last && `2026-06-01T${last}`), utc(`2026-06-01T${now}`))).toBe(due);
});

it('does not wait for a start that a wrong clock stamped years ahead', () => {
  expect(isDue(every('hour'), utc('2036-01-01T00:00'), utc('2026-01-01T00:00'))).toBe(true);
});

it.each([minutes(60), every('hour'), every('day'), daily(2, 30)])(
  'collapses a month of missed periods into one run for %j',
  (task) => {
    const now = utc('2026-06-01T10:10');
    expect(nextDueAt(task, utc('2026-05-01T10:10'), now)).toEqual(now);
    expect(isDue(task, now, utc('2026-06-01T10:11'))).toBe(false);
  },
);

it("catches up a missed 23:30 after midnight, and still runs that day's own", () => {
  const back = utc('2026-06-03T00:10');
  expect(isDue(daily(23, 30), utc('2026-06-01T23:30'), back)).toBe(true);
  expect(nextDueAt(daily(23, 30), back, back)).toEqual(utc('2026-06-03T23:30'));
});

// prettier-ignore
it.each([
  ['a skipped 02:30 runs at 03:00', daily(2, 30, NEW_YORK), '2026-03-07T00:00', '03-07T07:30 03-08T07:00 03-09T06:30'],
  ['a repeated 01:30 runs the first time', daily(1, 30, NEW_YORK), '2026-10-31T00:00', '10-31T05:30 11-01T05:30 11-02T06:30'],
  ['02:00 comes once on the long day', daily(2, 0, NEW_YORK), '2026-11-01T00:00', '11-01T07:00 11-02T07:00'],
  ['the repeated hour is a new hour', every('hour', NEW_YORK), '2026-11-01T04:00', '11-01T05:00 11-01T06:00 11-01T07:00'],
  ['the skipped hour leaves no hole', every('hour', NEW_YORK), '2026-03-08T05:00', '03-08T06:00 03-08T07:00 03-08T08:00'],
  ['Lord Howe skips 02:15', daily(2, 15, LORD_HOWE), '2026-10-02T00:00', '10-02T15:45 10-03T15:30 10-04T15:15'],
  ['Lord Howe repeats 01:45', daily(1, 45, LORD_HOWE), '2026-04-04T00:00', '04-04T14:45 04-05T15:15'],
  ['Lord Howe has a short hour', every('hour', LORD_HOWE), '2026-10-03T14:00', '10-03T14:30 10-03T15:30 10-03T16:00'],
  ['Lord Howe has a long hour', every('hour', LORD_HOWE), '2026-04-04T13:30', '04-04T14:00 04-04T15:30 04-04T16:30'],
  ['Havana starts a day at 01:00', every('day', 'America/Havana'), '2026-03-07T12:00', '03-08T05:00 03-09T04:00'],
  ['Havana has two midnights and one day', every('day', 'America/Havana'), '2026-10-31T12:00', '11-01T04:00 11-02T05:00'],
  ['Santiago skips 00:30', daily(0, 30, 'America/Santiago'), '2026-09-05T12:00', '09-06T04:00 09-07T03:30'],
  ['Nuuk skips 23:30, which runs at midnight', daily(23, 30, 'America/Nuuk'), '2026-03-28T12:00', '03-29T01:00 03-30T00:30'],
  ["Kolkata's hours start at half past", every('hour', 'Asia/Kolkata'), '2026-01-01T00:00', '01-01T00:30 01-01T01:30'],
  ["Kathmandu's start at a quarter past", every('hour', 'Asia/Kathmandu'), '2026-01-01T00:00', '01-01T00:15 01-01T01:15'],
  ['the day that Samoa left out has no run', daily(9, 0, 'Pacific/Apia'), '2011-12-29T12:00', '12-29T19:00 12-30T19:00 12-31T19:00'],
  ['nor does it start', every('day', 'Pacific/Apia'), '2011-12-29T12:00', '12-30T10:00 12-31T10:00'],
  ['seven minutes do not restart with the day', minutes(7), '1970-01-01T23:50', '01-01T23:55 01-02T00:02'],
])('%s', (_name, task, from, times) => {
  const expected = times.split(' ').map((time) => utc(from.slice(0, 5) + time));
  expect(runs(task, utc(from), expected.at(-1))).toEqual(expected);
});

describe('around a clock change', () => {
  const change = fc.constantFrom(
    [NEW_YORK, '2026-03-08T07:00'],
    [NEW_YORK, '2026-11-01T06:00'],
    [LORD_HOWE, '2026-04-04T15:00'],
    [LORD_HOWE, '2026-10-03T15:30'],
    ['America/Havana', '2026-03-08T05:00'],
    ['America/Santiago', '2026-04-05T03:00'],
    ['America/St_Johns', '2010-11-07T02:31'],
    ['Antarctica/Troll', '2026-10-25T01:00'],
    ['Pacific/Chatham', '2026-04-04T14:00'],
    ['Pacific/Apia', '2011-12-30T10:00'],
  );
  const hour = fc.constantFrom(0, 1, 2, 3, 12, 23);
  const minute = fc.constantFrom(0, 15, 30, 45);

  it('runs a daily task once per local date, when the clock first reaches its time', () => {
    const property = fc.property(change, hour, minute, ([timeZone, at], h, m) => {
      const clock = new Intl.DateTimeFormat('sv', {
        timeZone,
        dateStyle: 'short',
        timeStyle: 'short',
      });
      const time = [h, m].map((part) => String(part).padStart(2, '0')).join(':');
      const from = Math.floor(+utc(at) / HOUR) * HOUR - 2 * DAY;
      const to = from + 4 * DAY;
      const firstOnDate = new Map();
      for (let now = from; now <= to; now += 15 * MINUTE) {
        const [date, shown] = clock.format(now).split(' ');
        if (shown >= time && !firstOnDate.has(date)) firstOnDate.set(date, new Date(now));
      }
      expect(runs(daily(h, m, timeZone), new Date(from), new Date(to))).toEqual(
        [...firstOnDate.values()].filter((first) => +first > from),
      );
    });
    fc.assert(property, { seed: 7, numRuns: 150 });
  });

  it('names as next the first minute at which a task is due', () => {
    const ago = fc.option(fc.integer({ min: -HOUR, max: DAY }));
    const property = fc.property(
      change,
      hour,
      minute,
      fc.nat(3),
      ago,
      ([zone, at], h, m, pick, agoMs) => {
        const task = [daily(h, m, zone), every('hour', zone), every('day', zone), minutes(m + 1)][
          pick
        ];
        const now = new Date(+utc(at) - (h * 5 + m) * MINUTE);
        const last = agoMs === null ? null : new Date(+now - agoMs);
        let tick = now;
        while (!isDue(task, last, tick)) tick = new Date(+tick + MINUTE);
        expect(nextDueAt(task, last, now)).toEqual(tick);
      },
    );
    fc.assert(property, { seed: 7, numRuns: 30 });
  });
});

it('previews in time order and then file order, without the start and with the end', () => {
  const tasks = [
    { id: 'z', ...every('hour') },
    { id: 'a', ...minutes(30) },
  ];
  const listed = previewRuns(tasks, utc('2026-01-01T00:00'), utc('2026-01-01T01:00'));
  expect(listed.map(({ task, at }) => [task.id, at.getUTCMinutes()])).toEqual([
    ['a', 30],
    ['z', 0],
    ['a', 0],
  ]);
});

it('previews 100000 runs, and refuses one more', () => {
  expect(runs(minutes(1), new Date(0), new Date(100_000 * MINUTE))).toHaveLength(100_000);
  expect(() => runs(minutes(1), new Date(0), new Date(100_001 * MINUTE))).toThrow('over 100000');
});

it.each([
  [minutes(1), 'every minute'],
  [minutes(2), 'every 2 minutes'],
  [every('day'), 'every day (UTC)'],
  [daily(2, 5, NEW_YORK), 'daily at 02:05 (America/New_York)'],
])('describes %j as %j', (task, text) => expect(describeRule(task)).toBe(text));
