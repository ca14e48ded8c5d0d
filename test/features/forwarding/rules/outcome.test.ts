import { expect, it } from 'vitest';
import {
  forwardAfter,
  restoreStats,
  statsAfter,
} from '../../../../src/features/forwarding/rules/outcome.js';

const policy = {
  backoff: { initial: 1000, max: 8000 },
  maxRetryAfter: 60_000,
  giveUpAfter: 100_000,
  order: 'subject',
  orderHold: 5000,
};
const result = (kind, startedMs = 0, more = {}) => ({
  kind,
  status: null,
  text: kind,
  startedMs,
  durationMs: 0,
  ...more,
});

const post = (id) => ({ id, event: 'push', failedAtMs: null });

it('backs a whole destination off after each 429 without Retry-After, and counts those side by side once', () => {
  let stats = restoreStats();
  const ends = [0, 10, 1000, 3000, 7000, 15_000].map((ms) => {
    stats = statsAfter(stats, post('a'), result('throttled', ms), policy);
    return stats.throttledUntilMs;
  });
  expect(ends).toEqual([1000, 1010, 2000, 5000, 11_000, 23_000]);
});

it.each([
  [['timeout a', 'timeout a'], false],
  [['timeout a', 'timeout b'], true],
  [['unreachable a'], true],
  [['unreachable a', 'rejected a'], false],
  [['unreachable a', 'aborted a'], true],
])('after %j, the destination is down: %s', (posts, isDown) => {
  const stats = posts
    .map((post) => post.split(' '))
    .reduce(
      (before, [kind, id]) => statsAfter(before, post(id), result(kind), policy),
      restoreStats(),
    );
  expect(stats.isDown).toBe(isDown);
});

it.each([
  [
    'a first failure',
    {},
    {},
    { state: 'pending', waitMs: 1000, holdsSubject: true, failedAtMs: 0 },
  ],
  [
    'a failure near the end of the hold',
    { attempts: 5, failedAtMs: 0 },
    { activeMs: 4500 },
    { waitMs: 500, holdsSubject: true },
  ],
  [
    'a failure after the hold',
    { attempts: 5, failedAtMs: 0 },
    { activeMs: 5000 },
    { waitMs: 8000, holdsSubject: false },
  ],
  [
    'the same while it is down',
    { failedAtMs: 0 },
    { activeMs: 5000, isUnreachable: true },
    { holdsSubject: true },
  ],
  [
    'a first failure, after a wait behind another',
    { firstFailedAtMs: 0, owedAtMs: -5000 },
    { activeMs: 5000 },
    { holdsSubject: false },
  ],
  [
    'the same of one that has just come',
    { firstFailedAtMs: 0 },
    { activeMs: 5000 },
    { holdsSubject: true, failedAtMs: 5000 },
  ],
  ['a failure of a late one', { isLate: true }, {}, { holdsSubject: false }],
  ['a failure after giveUpAfter', { owedAtMs: -100_000 }, {}, { state: 'set_aside' }],
])('ends %s', (_name, fields, stats, end) => {
  const forward = {
    attempts: 0,
    owedAtMs: 0,
    isLate: false,
    holdsSubject: true,
    failedAtMs: null,
    firstFailedAtMs: null,
    ...fields,
  };
  expect(forwardAfter(forward, result('rejected'), restoreStats(stats), policy)).toMatchObject(end);
});
