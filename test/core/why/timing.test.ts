import { expect, test } from 'vitest';
import { nextStepByLoop } from '../../../src/core/why/timing.js';
import { HOUR, MINUTE } from '../../../src/platform/duration.js';

const NOW = Date.UTC(2026, 0, 1);

function step(loop, task = {}, hasCredentials = true) {
  const usual = { worker: 'hooks', repository: null, state: 'sleeping', sleepMs: HOUR };
  const loops = [{ ...usual, nextRunAt: new Date(NOW + MINUTE), lastError: null, ...loop }];
  return nextStepByLoop(
    { worker: 'hooks', does: 'acts', ...task },
    { nowMs: NOW, loops, hasCredentials },
  );
}

test.each([
  [{}, {}, MINUTE, 'In its next cycle, in 1m.'],
  [{}, { dueMs: NOW + 2 * HOUR }, 2 * HOUR, 'Due in 2h'],
  [{}, { cyclesAhead: 2 }, 2 * HOUR + MINUTE, 'In cycle 3 from now'],
  [{ state: 'running', nextRunAt: null }, {}, 0, 'running now'],
  [{ state: 'backing-off', lastError: 'no broker' }, {}, MINUTE, 'failed: no broker.'],
])('a loop with %j does %j in %i ms', (loop, task, inMs, words) => {
  const when = expect.stringContaining(words);
  expect(step(loop, task)).toMatchObject({ at: new Date(NOW + inMs), when, blocked: false });
});

test.each([
  [{ state: 'paused' }, '`hookwarden resume hooks`'],
  [{ state: 'stopped' }, '`hookwarden start hooks`'],
  [{ state: 'disabled', enabled: false }, 'workers.hooks.enabled'],
  [{ state: 'disabled', enabled: true }, 'nothing to do'],
  [{ state: 'overdue' }, 'worker process'],
  [{ state: 'not-started' }, 'worker process'],
  [{ state: 'failed' }, 'permanent error'],
  [{ state: 'unknown' }, 'Temporal'],
  [{ nextRunAt: new Date(NOW - MINUTE) }, 'should have woken 1m ago'],
])('nothing will happen in a loop with %j, and the answer has %s', (loop, fix) => {
  expect(step(loop)).toMatchObject({ at: null, blocked: true, when: expect.stringContaining(fix) });
});

test('every obstacle is named, and credentials count only for a step that needs them', () => {
  expect(step({ state: 'paused' }, { needsGitHub: true }, false).when).toMatch(
    /^Nothing will happen: .*GITHUB_TOKEN.*resume hooks/,
  );
  expect(step({}, {}, false).blocked).toBe(false);
});
