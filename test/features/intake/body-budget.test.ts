import { expect, test } from 'vitest';
import { createBodyBudget, MIB } from '../../../src/features/intake/body-budget.js';

const KIB = 1024;

/** A budget of 4 MiB that is full of bodies of this size. */
function filledWith(bytes) {
  const clock = { ms: 0 };
  const limits = { maxBodyMiB: 32, maxInFlightMiB: 4, stallAfter: 500 };
  const budget = createBodyBudget(limits, () => clock.ms);
  const evicted = [];
  const held = Array.from({ length: Math.floor((4 * MIB) / bytes) }, (_, index) => {
    const reservation = budget();
    reservation.onEvicted = ({ reason }) => evicted.push(`${index} ${reason}`);
    reservation.take(bytes);
    return reservation;
  });
  return { clock, budget, evicted, held };
}

test('only as many stalled bodies give way as must, and only to bytes that have arrived', () => {
  const { clock, budget, evicted } = filledWith(MIB / 2);
  expect(() => budget().announce(MIB)).toThrow('Too many bodies');
  clock.ms = 500;
  const arriving = budget();
  arriving.announce(MIB);
  expect(evicted).toEqual([]);
  arriving.take(MIB);
  expect(evicted).toEqual(['0 stalled', '1 stalled']);
});

test('a trickle is a stall, and real progress is not', () => {
  const { clock, budget, evicted, held } = filledWith(900 * KIB);
  clock.ms = 400;
  held[0].take(64 * KIB);
  held[1].take(1);
  clock.ms = 500;
  budget().take(MIB);
  expect(evicted).toEqual(['1 stalled']);
});

test('an ordinary body takes the place of a larger one at once, and a large one does not', () => {
  const { budget, evicted } = filledWith(MIB);
  expect(() => budget().announce(2 * MIB)).toThrow('Too many bodies');
  budget().take(13 * KIB);
  expect(evicted).toEqual(['0 overloaded']);
});

test('a whole body never gives way, and nobody does in vain', () => {
  const { clock, budget, evicted, held } = filledWith(MIB / 2);
  for (const reservation of held.slice(1)) reservation.complete();
  clock.ms = 60_000;
  expect(() => budget().take(MIB)).toThrow('Too many bodies');
  expect(evicted).toEqual([]);
});
