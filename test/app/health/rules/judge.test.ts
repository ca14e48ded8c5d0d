import fc from 'fast-check';
import { expect, it } from 'vitest';
import { features } from '../../../../src/app/features.js';
import { queuedObservations, urgentObservations } from '../../../../src/app/health/rules/alerts.js';
import { judgeHealth } from '../../../../src/app/health/rules/judge.js';
import { findWorker, workers } from '../../../../src/app/workers.js';
import { countedObservation } from '../../../../src/core/alerts/rules/alert.js';
import { settingsSchema } from '../../../../src/runtime/config.js';
import { livenessOf } from '../../../../src/runtime/plan.js';

const NOW = 1_000_000;
const loop = { worker: 'service', repository: null, planned: true, sleepMs: 10, thresholdMs: 100 };
const running = (memo) => ({
  kind: 'running',
  memo: {
    state: 'sleeping',
    activeSinceMs: 0,
    lastCycleMs: NOW - 101,
    backoffMs: null,
    consecutiveFailures: 0,
    lastError: null,
    ...memo,
  },
});

function judge(description, { planned = true, graceFromMs = 0, supervisor = {}, ...fields } = {}) {
  const snapshot = {
    down: {},
    failureCounts: {},
    supervisor: { kind: 'running', memo: { state: 'running', detail: '', ...supervisor } },
    loops: new Map([['worker:service', description]]),
    ...fields,
  };
  return judgeHealth(
    [{ ...loop, planned }],
    snapshot,
    { failedCycles: 3, backgroundTasks: [] },
    { nowMs: NOW, graceFromMs },
  );
}
const fresh = running({ lastCycleMs: NOW });

it.each([
  ['a cycle just inside the threshold', running({ lastCycleMs: NOW - 100 }), {}, 'ok sleeping'],
  ['one just outside it', running(), {}, 'failing overdue'],
  ['a cycle that never ends', running({ state: 'running' }), {}, 'failing overdue'],
  ['a process that has just started', running(), { graceFromMs: NOW - 100 }, 'ok sleeping'],
  ['a resume', running({ activeSinceMs: NOW - 100 }), {}, 'ok sleeping'],
  ['a current backoff', running({ state: 'backing-off', backoffMs: 11 }), {}, 'ok backing-off'],
  [
    'a backoff that has run out',
    running({ backoffMs: 50, lastCycleMs: NOW - 141 }),
    {},
    'failing overdue',
  ],
  ['a pause', running({ state: 'paused', consecutiveFailures: 9 }), {}, 'ok paused'],
  ['a stop', { kind: 'stopped' }, {}, 'ok stopped'],
  ['a permanent error', { kind: 'failed', detail: 'why' }, {}, 'failing failed'],
  ['a loop that nobody started', { kind: 'not-started' }, {}, 'failing overdue'],
  ['a loop that no worker took up', { kind: 'running' }, {}, 'failing overdue'],
  [
    'a preflight that backs off',
    { kind: 'not-started' },
    { supervisor: { state: 'preflight', retryAtMs: NOW - 50 } },
    'degraded not-started',
  ],
  ['a disabled worker', undefined, { planned: false }, 'ok disabled'],
  ['PostgreSQL down', running(), { down: { postgres: 'why' } }, 'degraded sleeping'],
  ['Temporal down', undefined, { down: { temporal: 'why' }, loops: undefined }, 'degraded unknown'],
  [
    'GitHub down',
    fresh,
    { failureCounts: { github: { failures: 1, error: 'why' } } },
    'degraded sleeping',
  ],
  [
    'GitHub down and a stall',
    running(),
    { failureCounts: { github: { failures: 1, error: 'why' } } },
    'failing overdue',
  ],
  ['two failed cycles', running({ lastCycleMs: NOW, consecutiveFailures: 2 }), {}, 'ok sleeping'],
  [
    'three failed cycles',
    running({ lastCycleMs: NOW, consecutiveFailures: 3 }),
    {},
    'degraded sleeping',
  ],
  [
    "a feature's problem",
    fresh,
    { findings: [{ subject: 'x', problem: { level: 'degraded' } }] },
    'degraded sleeping',
  ],
  [
    "a feature's alert with no problem",
    fresh,
    { findings: [{ subject: 'x', state: 'bad' }] },
    'ok sleeping',
  ],
  [
    'a halted supervisor',
    { kind: 'stopped' },
    { supervisor: { state: 'halted' } },
    'failing stopped',
  ],
])('judges %s', (_what, description, context, verdict) => {
  const {
    status,
    workers: [{ state }],
  } = judge(description, context);
  expect(`${status} ${state}`).toBe(verdict);
});

it.each([
  ['backing-off', 'service has failed 3 cycles in a row'],
  [
    'running',
    'service has failed 3 cycles in a row. A new cycle is under way, and clears this if it ends well',
  ],
])('says whether a failing loop that is %s is trying again', (state, summary) => {
  const { problems } = judge(running({ state, lastCycleMs: NOW, consecutiveFailures: 3 }));
  expect(problems).toMatchObject([{ level: 'degraded', summary }]);
});

it("counts the peak window in the service's bounds", () => {
  const config = { settings: settingsSchema(features).parse({}) };
  expect(livenessOf(findWorker('service'), config)).toEqual({
    thresholdMs: 661_000,
    checkPeriodMs: 671_000,
    checkGraceMs: 660_000,
  });
});

it('never calls a loop overdue whose cycles are legal, whatever its settings', () => {
  const duration = fc.integer({ min: 1, max: 86_400 }).map((seconds) => `${seconds}s`);
  fc.assert(
    fc.property(
      fc.constantFrom(...workers.filter(({ window }) => window)),
      duration,
      duration,
      fc.date({ noInvalidDate: true, min: new Date(0), max: new Date(4e12) }),
      (worker, window, sleepBetweenCycles, startedAt) => {
        const settings = settingsSchema(features).parse({
          workers: { [worker.name]: { window, sleepBetweenCycles } },
        });
        const own = settings.workers[worker.name];
        const cycleMs = worker.window(own, { once: false, startedAt }).ms;
        const { thresholdMs, checkGraceMs } = livenessOf(worker, { settings });
        return thresholdMs > own.sleepBetweenCycles + cycleMs && checkGraceMs > cycleMs;
      },
    ),
    { seed: 9, numRuns: 200 },
  );
});

it('takes no outage for a recovery, and no single failed request for an outage', () => {
  const subjects = (observations) => observations.map(({ subject }) => subject);
  expect(urgentObservations(judge(running()), [])).toContainEqual(
    expect.objectContaining({ subject: 'overdue:service', state: 'overdue' }),
  );
  expect(subjects(urgentObservations(judge(running(), { down: { rabbitmq: 'why' } }), []))).toEqual(
    ['postgres', 'rabbitmq', 'temporal'],
  );
  const github = (failures) => {
    const failureCounts = { github: { failures, error: 'why' } };
    return queuedObservations(judge(fresh, { failureCounts }), { failureCounts }).find(
      ({ subject }) => subject === 'github',
    )?.state;
  };
  expect([github(1), github(2)]).toEqual([undefined, 'failing']);
});

it('alerts while the preflights wait out an outage that the server does not see', () => {
  const supervisor = { state: 'preflight', retryAtMs: NOW + 50, detail: 'PostgreSQL refuses.' };
  const firing = urgentObservations(judge({ kind: 'not-started' }, { supervisor }), []).filter(
    ({ state }) => state !== 'ok',
  );
  expect(firing).toMatchObject([
    { subject: 'preflight', text: expect.stringContaining('PostgreSQL refuses.') },
  ]);
});

it.each([
  [0, 'ok'],
  [9, '1 or more'],
  [10, '10 or more'],
])('gives %i dead deliveries the state %s', (recentlyDead, state) => {
  expect(countedObservation('dead-deliveries', recentlyDead, '', '').state).toBe(state);
});
