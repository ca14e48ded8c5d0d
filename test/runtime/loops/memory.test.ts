import { expect, test } from 'vitest';
import { nextRunMs, restoreMemory } from '../../../src/runtime/loops/memory.js';

const at = (time) => `2026-01-01T12:${time}.000Z`;

test.each([
  ['a short cycle', '00:00', '00:03', null, '01:00'],
  ['a triggered cycle', '00:40', '00:41', null, '01:00'],
  ['a cycle that ran over the boundary', '00:58', '01:04', null, '01:00'],
  ['a short backoff', '00:00', '00:03', 2000, '00:05'],
  ['a long backoff', '00:00', '00:03', 300_000, '01:00'],
])('an aligned loop misses no boundary after %s', (_name, started, finished, backoffMs, next) => {
  const lastRun = { startedAt: at(started), finishedAt: at(finished) };
  const memory = { ...restoreMemory({}, 0), aligned: true, sleepMs: 60_000, backoffMs, lastRun };
  expect(new Date(nextRunMs(memory)).toISOString()).toBe(at(next));
});

test.each([
  ['a whole window', '05:00', null, '00:10'],
  ['a window that was closed at once', '00:01', null, '00:10'],
  ['a failed window', '05:00', 2000, '05:02'],
])(
  "a repository's loop sleeps only what is still owed after %s",
  (_name, finished, backoffMs, next) => {
    const lastRun = { repository: 'acme/api', startedAt: at('00:00'), finishedAt: at(finished) };
    const memory = { ...restoreMemory({}, 0), sleepMs: 10_000, backoffMs, lastRun };
    expect(new Date(nextRunMs(memory)).toISOString()).toBe(at(next));
  },
);
