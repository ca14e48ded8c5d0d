import { expect, test } from 'vitest';
import { table } from '../../../src/platform/cli/output.js';
import { timeOption } from '../../../src/platform/cli/time-option.js';

test('a table may have more rows than a call has arguments', () => {
  expect(table(['ID'], Array(200_000).fill([1]))).toHaveLength(200_001);
});

const since = (text) => timeOption('--since <time>').parseArg(text);

test.each([
  ['2026-01-31', '2026-01-31T00:00Z'],
  ['2026-01-31 12:00', '2026-01-31T12:00Z'],
  ['2026-01-31T12:00+02:00', '2026-01-31T10:00Z'],
])('the time %s is %s', (typed, time) => expect(since(typed)).toEqual(new Date(time)));

test.each(['2026-02-30', '2026', '12:00'])('%s is no time', (typed) =>
  expect(() => since(typed)).toThrow('Use an age'),
);
