import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextTimes } from '../../../../src/features/scheduler/rules/due.js';
import { parseSchedule } from '../../../../src/features/scheduler/schedule-file/format.js';

const timesOf = (rule, timezone, from, count) =>
  nextTimes({ rule, timezone }, new Date(from), count).map((at) => at.toISOString().slice(0, 16));
const cron = (expression) => ({ kind: 'cron', expression });

// 2026-01-01 is a Thursday.
test.each([
  ['30 2 * * 1', '01-05T02:30 01-12T02:30'],
  ['01 01 * * *', '01-01T01:01 01-02T01:01'],
  ['0 0 * * 7', '01-04T00:00 01-11T00:00'],
  ['0 0 * * 6-7', '01-03T00:00 01-04T00:00 01-10T00:00'],
  ['0 0 * * 6-0', '01-03T00:00 01-04T00:00 01-10T00:00'],
  ['0 0 * * fri-0/2', '01-02T00:00 01-04T00:00 01-09T00:00'],
  ['0 0 * * 0-0', '01-04T00:00 01-11T00:00'],
  ['0 0 * * 0-7', '01-02T00:00 01-03T00:00 01-04T00:00'],
  ['0 0 * * Sat-Sun', '01-03T00:00 01-04T00:00 01-10T00:00'],
  ['0 0 * * sun-mon,FRI', '01-02T00:00 01-04T00:00 01-05T00:00'],
  ['0 0 1 feb,Jul-aug *', '02-01T00:00 07-01T00:00 08-01T00:00'],
  ['1-9/4,50 0 * * *', '01-01T00:01 01-01T00:05 01-01T00:09 01-01T00:50'],
  ['40/10 * * * *', '01-01T00:40 01-01T00:50 01-01T01:40'],
  ['*/60 */24 * * *', '01-02T00:00 01-03T00:00'],
  ['0 0 */10 * *', '01-11T00:00 01-21T00:00 01-31T00:00 02-01T00:00'],
  ['0 0 3 * 1', '01-03T00:00 01-05T00:00'],
  ['0 0 */2 * 1', '01-05T00:00 01-19T00:00'],
  ['0 0 31 2 1', '02-02T00:00 02-09T00:00'],
  ['0 0 31 * *', '01-31T00:00 03-31T00:00'],
  ['7~7 0 * * *', '01-01T00:07'],
  ['@weekly', '01-04T00:00'],
  ['@Hourly', '01-01T01:00'],
])('%s fires at %s', (expression, expected) => {
  const times = expected.split(' ').map((time) => `2026-${time}`);
  expect(timesOf(cron(expression), 'UTC', '2026-01-01Z', times.length)).toEqual(times);
});

// New York's clocks jump from 02:00 to 03:00 at 07:00 UTC on 03-08, and from 02:00 to 01:00 at 06:00 UTC on 11-01.
test.each([
  ['15,30 2 * * *', '03-08T06:00', '03-08T07:00 03-09T06:15'],
  ['30 * * * *', '03-08T06:00', '03-08T06:30 03-08T07:30'],
  ['30 1 * * *', '11-01T05:00', '11-01T05:30 11-02T06:30'],
  ['30 1 * * *', '11-01T06:15', '11-02T06:30'],
  ['30 * * * *', '11-01T05:00', '11-01T05:30 11-01T06:30 11-01T07:30'],
  ['*/30 1 * * *', '11-01T04:59', '11-01T05:00 11-01T05:30 11-01T06:00 11-01T06:30 11-02T06:00'],
  ['*/30 2 * * *', '03-08T06:00', '03-09T06:00'],
  ['0 * 1 11 *', '01-01T00:00', '11-01T04:00 11-01T05:00 11-01T06:00 11-01T07:00'],
])('in New York, %s after %s fires at %s', (expression, from, expected) => {
  const times = expected.split(' ').map((time) => `2026-${time}`);
  expect(timesOf(cron(expression), 'America/New_York', `2026-${from}Z`, times.length)).toEqual(
    times,
  );
});

test('a fixed time is daily_at, in zones with odd clock changes', () => {
  const changes = [
    ['America/New_York', '2026-03-07'],
    ['Europe/London', '2026-10-24'],
    ['America/Havana', '2026-10-31'],
    ['America/Santiago', '2026-09-05'],
    ['Australia/Lord_Howe', '2026-10-03'],
    ['Pacific/Apia', '2011-12-29'],
  ];
  fc.assert(
    fc.property(
      fc.constantFrom(...changes),
      fc.constantFrom(0, 1, 2, 3, 23),
      fc.constantFrom(0, 15, 30, 59),
      fc.nat(48 * 60),
      ([zone, date], hour, minute, minutes) => {
        const from = Date.parse(date) + minutes * 60_000;
        expect(timesOf(cron(`${minute} ${hour} * * *`), zone, from, 3)).toEqual(
          timesOf({ kind: 'daily_at', hour, minute }, zone, from, 3),
        );
      },
    ),
    { seed: 20, numRuns: 200 },
  );
});

test.each([
  ["'0 0 30 2 *'", 'can never fire'],
  ["'0 0 31 4,6 *'", 'can never fire'],
  ["'0 0 * * * *'", 'must have five fields'],
  ["'@reboot'", 'must have five fields'],
  ["'60 * * * *'", '"60" as its minute'],
  ["'*/0 * * * *'", '"*/0" as its minute'],
  ["'0 22-2 * * *'", '"22-2" as its hour'],
  ["'0 0 L * *'", 'as its day of the month'],
  ["'0 0 0 * *'", 'as its day of the month'],
  ["'0 0 * 13 *'", 'as its month'],
  ["'0 0 * * 1#2'", 'as its day of the week'],
  ["'0 0 * * 8'", 'as its day of the week'],
  ['*/5 * * * *', 'needs quotes'],
  ['@daily', 'needs quotes'],
])('cron: %s is refused at its line', (typed, message) => {
  const parse = () =>
    parseSchedule(`tasks:\n  - id: a\n    command: b\n    cron: ${typed}\n`, 's.yaml');
  expect(parse).toThrow('s.yaml:4: ');
  expect(parse).toThrow(message);
});

test("a task has its own zone, or else the file's", () => {
  const text = `timezone: Asia/Tokyo
tasks:
  - { id: a, command: a, cron: 30 2 * * 1 }
  - { id: b, command: b, daily_at: 2:30, timezone: UTC }`;
  expect(parseSchedule(text, 's').tasks.map(({ timezone }) => timezone)).toEqual([
    'Asia/Tokyo',
    'UTC',
  ]);
});
