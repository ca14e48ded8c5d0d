import { expect, it } from 'vitest';
import { stateOf } from '../../../../src/features/forwarding/rules/state.js';

const MINUTE = 60_000;
const NOW = 10_000 * MINUTE;
const policy = {
  name: 'bot',
  secretEnv: 'S',
  order: 'subject',
  failingAfter: 5,
  stalledAfter: 15 * MINUTE,
  giveUpAfter: 600 * MINUTE,
};
const forward = (id, minutes, attempts = 0) => ({ id, attempts, owedAtMs: NOW - minutes * MINUTE });
const failed = (ids, lastStatus = 500) => ({
  failedIds: [...ids],
  lastStatus,
  lastResult: `answered ${lastStatus}`,
});

const owed = (count, minutes = 1, attempts = 1) =>
  Array(count).fill({
    ...forward('a', minutes, attempts),
    event: 'pull_request',
    lastAttemptMs: NOW - 1,
    status: 500,
    result: 'answered 500',
  });
const taken = (event) => ({ acceptedEvents: { [event]: NOW } });

it.each([
  ['nothing at all', {}, 'ok'],
  ['four rejected', { stats: failed('abcd') }, 'ok'],
  ['five rejected', { stats: failed('abcde', 404) }, 'rejecting', 'The path may be wrong'],
  ['five rejected, and paused', { paused: true, stats: failed('abcde', 401) }, 'paused'],
  ['no answer, and paused', { paused: true, stats: { isDown: true, unanswered: 9 } }, 'paused'],
  [
    'five of one event owed, while another is taken',
    { rejected: owed(5), stats: taken('push') },
    'rejecting',
    'of pull_request',
  ],
  [
    'five that failed once, while that event is taken',
    { rejected: owed(5), stats: taken('pull_request') },
    'ok',
  ],
  [
    'five that keep failing, while that event is taken',
    { rejected: owed(5, 1, 3), stats: taken('pull_request') },
    'rejecting',
  ],
  ['two owed for long', { rejected: owed(2, 15), stats: taken('push') }, 'rejecting'],
  ['one owed for long', { rejected: owed(1, 99), stats: taken('push') }, 'ok'],
  [
    'one that finds it down five times',
    { stats: { ...failed('a', null), isDown: true, unanswered: 5 } },
    'down',
  ],
  ['one that times out five times', { stats: { ...failed('a', null), unanswered: 5 } }, 'ok'],
  [
    'five pauses in a row',
    { stats: { ...failed('a', 429), throttles: 5 } },
    'rejecting',
    'maxPerSecond',
  ],
  [
    'a pause that it asked for',
    { stats: { throttles: 1, throttledUntilMs: NOW + 1 } },
    'throttled',
  ],
  ['a young backlog', { oldest: [forward('a', 14)] }, 'ok'],
  ['an old backlog', { oldest: [forward('a', 15)] }, 'stalled', 'that the forwarder runs'],
  [
    'an old backlog and a recent success',
    { oldest: [forward('a', 99)], stats: { lastSuccessMs: NOW - MINUTE } },
    'ok',
  ],
  ['an old backlog, paused', { oldest: [forward('a', 99)], paused: true }, 'paused'],
  [
    'an old backlog, just resumed',
    { oldest: [forward('a', 99)], resumedAt: new Date(NOW - MINUTE) },
    'ok',
  ],
  ['one that it keeps rejecting', { oldest: [forward('a', 99, 9)], stats: failed('a') }, 'ok'],
  [
    'the same, and a new one',
    { oldest: [forward('a', 99, 9), forward('b', 0)], stats: failed('a') },
    'ok',
  ],
  [
    'the same, and an old one',
    { oldest: [forward('a', 99, 9), forward('b', 20)], stats: failed('a') },
    'stalled',
  ],
  [
    'one that it keeps throttling',
    { oldest: [forward('a', 20, 1)], stats: { ...failed('a', 429), throttles: 1 } },
    'stalled',
  ],
  [
    'a subject held for good',
    { order: 'strict', oldest: [forward('a', 600, 9)], stats: { lastSuccessMs: NOW } },
    'stalled',
    'strict',
  ],
])(
  'judges a destination with %s',
  (_name, { order = 'subject', ...fields }, state, detail = '') => {
    const stored = {
      paused: false,
      resumedAt: null,
      stats: {},
      oldest: [],
      rejected: [],
      ...fields,
    };
    const verdict = stateOf(stored, { ...policy, order }, NOW);
    expect(verdict.state).toBe(state);
    expect(verdict.detail ?? '').toContain(detail);
  },
);
