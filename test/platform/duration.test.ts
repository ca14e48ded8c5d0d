import fc from 'fast-check';
import { expect, it } from 'vitest';
import { describeDuration, formatDuration, parseDuration } from '../../src/platform/duration.js';

it.each([
  ['500ms', 500],
  ['30s', 30_000],
  ['1.5m', 90_000],
  ['5 m', 300_000],
  ['1h', 3_600_000],
  ['30d', 2_592_000_000],
  ['0s', 0],
  ...['', '30', 's', '-1s', '1e3s', '1M', '1h30m', '5 minutes', `${'9'.repeat(30)}d`].map(
    (text) => [text, undefined],
  ),
])('reads %j as %j', (text, ms) => expect(parseDuration(text)).toBe(ms));

it.each([
  [40, '40ms'],
  [59_600, '1m'],
  [252_000, '4m 12s'],
  [3_601_000, '1h'],
  [266_500_000, '3d 2h'],
])('describes %i ms as %s', (ms, text) => expect(describeDuration(ms)).toBe(text));

it('reads back what it writes', () => {
  fc.assert(
    fc.property(
      fc.nat(),
      fc.constantFrom(1, 1000, 60_000),
      (count, unit) => parseDuration(formatDuration(count * unit)) === count * unit,
    ),
    { seed: 1 },
  );
});

it('gives a whole number or nothing for any text', () => {
  const text = fc.string({ unit: fc.constantFrom(...'0123456789.-e msdh\n') });
  fc.assert(
    fc.property(text, (typed) => {
      const ms = parseDuration(typed);
      return ms === undefined || (Number.isSafeInteger(ms) && ms >= 0);
    }),
    { seed: 2, numRuns: 2000 },
  );
});
