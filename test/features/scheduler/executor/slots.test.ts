import { expect, test } from 'vitest';
import { createSlots } from '../../../../src/features/scheduler/executor/slots.js';

test('slots go out in order, past one who gave up, and come back after a failure', async () => {
  const withSlot = createSlots(1);
  const { signal } = new AbortController();
  const impatient = new AbortController();
  const order = [];
  const all = Promise.allSettled([
    withSlot(signal, () => Promise.reject(new Error('first'))),
    withSlot(signal, async () => order.push('second')),
    withSlot(impatient.signal, async () => order.push('never')),
    withSlot(signal, async () => order.push('third')),
  ]);
  impatient.abort();
  await all;
  await withSlot(signal, async () => order.push('last'));
  expect(order).toEqual(['second', 'third', 'last']);
});
