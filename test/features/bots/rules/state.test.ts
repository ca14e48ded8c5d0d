import { expect, test } from 'vitest';
import { stateOf } from '../../../../src/features/bots/registry/rules/state.js';
import { MINUTE } from '../../../../src/platform/duration.js';

const NOW = Date.UTC(2026, 0, 1);
const ago = (minutes) => new Date(NOW - minutes * MINUTE);
const QUIET = {
  problem: null,
  oldestWish: null,
  refusal: null,
  name: 'bot',
  paused: false,
  activeSince: ago(1000),
  waitingSince: null,
  lastContactAt: null,
  lastSuccessAt: null,
  failedInARow: 0,
  failingSince: null,
  looping: null,
  unserved: null,
  lastError: null,
};

test.each([
  ['it is away and has no work', {}, 'ok'],
  ['work waits and it is away', { waitingSince: ago(1), lastContactAt: ago(15) }, 'stalled'],
  ['work waits and it was here lately', { waitingSince: ago(1), lastContactAt: ago(14) }, 'ok'],
  ['it was just added or resumed', { waitingSince: ago(99), activeSince: ago(14) }, 'ok'],
  ['it never came', { waitingSince: ago(15), activeSince: ago(15) }, 'stalled'],
  [
    'its handlers hang',
    { waitingSince: ago(15), lastContactAt: ago(0), lastSuccessAt: ago(16) },
    'stalled',
  ],
  [
    'it works through a long backlog',
    { waitingSince: ago(99), lastContactAt: ago(0), lastSuccessAt: ago(1) },
    'ok',
  ],
  ['it failed on five', { failedInARow: 5, failingSince: ago(0) }, 'failing'],
  ['it has just failed on four', { failedInARow: 4, failingSince: ago(14) }, 'ok'],
  ['it keeps failing on the only two', { failedInARow: 2, failingSince: ago(15) }, 'failing'],
  ['it keeps failing on one', { failedInARow: 1, failingSince: ago(99) }, 'ok'],
  ['a wish waits', { oldestWish: { sinceMs: +ago(14) } }, 'ok'],
  ['a wish has waited too long', { oldestWish: { sinceMs: +ago(15) } }, 'stalled'],
  ['a config is broken', { problem: { text: 'Line 1', delayedSinceMs: null } }, 'ok'],
  ['a look-up keeps failing', { problem: { text: '502', delayedSinceMs: +ago(15) } }, 'stalled'],
  ['GitHub has refused a wish', { refusal: '403' }, 'refused'],
  ['it is paused', { paused: true, failedInARow: 9, waitingSince: ago(99) }, 'paused'],
])('when %s, a bot is as the table says', (_name, facts, state) => {
  expect(
    stateOf({ ...QUIET, ...facts }, { failingAfter: 5, stalledAfter: 15 * MINUTE }, NOW).state,
  ).toBe(state);
});
