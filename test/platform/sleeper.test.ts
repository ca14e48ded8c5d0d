import { getEventListeners } from 'node:events';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { createSleeper } from '../../src/platform/sleeper.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function msOf(sleeping) {
  const startMs = Date.now();
  const [endMs] = await Promise.all([sleeping.then(() => Date.now()), vi.runAllTimersAsync()]);
  return endMs - startMs;
}

it('sleeps until it is woken, and leaves no timer or listener', async () => {
  const { signal } = new AbortController();
  const { sleep, wake } = createSleeper(signal);
  setTimeout(wake, 30);
  expect(await msOf(sleep(1000))).toBe(30);
  expect(await msOf(sleep(1000))).toBe(1000);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

it('skips one sleep for all the news that came while it was awake', async () => {
  const { sleep, wake } = createSleeper();
  wake();
  wake();
  expect([await msOf(sleep(1000)), await msOf(sleep(1000))]).toEqual([0, 1000]);
});

it('sleeps no more after the signal', async () => {
  const stop = new AbortController();
  const { sleep } = createSleeper(stop.signal);
  setTimeout(() => stop.abort(), 30);
  expect([await msOf(sleep()), await msOf(sleep(1000))]).toEqual([30, 0]);
});
