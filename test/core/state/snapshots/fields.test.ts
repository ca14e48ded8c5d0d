import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  id,
  integer,
  labels,
  RoundedId,
  time,
} from '../../../../src/core/state/snapshots/fields.js';

test.each([
  [42, '42'],
  ['042', '42'],
  [9007199254740993n, '9007199254740993'],
  [2n ** 63n, null],
  [-1, null],
  [1.5, null],
  ['abc', null],
  [[1], null],
  [undefined, null],
])('the id %s is read as %s', (value, expected) => {
  expect(id(value)).toBe(expected);
});

test('an id that JSON.parse may have rounded is never used', () => {
  expect(() => id(2 ** 53)).toThrow(RoundedId);
});

test.each([
  ['2026-01-01T00:00:00Z', '2026-01-01T00:00:00.000Z'],
  ['2025-12-31T20:00:00.000-04:00', '2026-01-01T00:00:00.000Z'],
  [1767225600, '2026-01-01T00:00:00.000Z'],
  ['0001-01-01T00:00:00Z', null],
  [1e18, null],
  ['soon', null],
  [null, null],
])('the time %s is read as %s', (value, expected) => {
  expect(time(value)).toBe(expected);
});

test("a time in GitHub's form is read as a Date would read it, whatever its digits", () => {
  const digits = (max) => fc.nat(max).map((value) => String(value).padStart(2, '0'));
  const parts = fc.tuple(fc.integer({ min: 1970, max: 3100 }), ...[13, 32, 25, 61, 61].map(digits));
  fc.assert(
    fc.property(parts, ([year, month, day, ...clock]) => {
      const text = `${year}-${month}-${day}T${clock.join(':')}Z`;
      expect(time(text)).toBe(new Date(text).toJSON());
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('a number that no integer column can hold is read as missing', () => {
  expect([7, 2 ** 31, 0.5, '7'].map(integer)).toEqual([7, null, null, null]);
});

test('labels are read from strings and from objects, and the rest are left out', () => {
  expect(labels(['linux', { name: 'bug' }, null, {}])).toEqual(['linux', 'bug']);
});
