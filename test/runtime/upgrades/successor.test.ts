import { readFileSync } from 'node:fs';
import { historyFromJSON } from '@temporalio/common/lib/proto-utils';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { loopInputProblem } from '../../../src/runtime/loops/contract.js';
import { nextRunMs } from '../../../src/runtime/loops/memory.js';
import { decodeHistory } from '../../../src/runtime/upgrades/history.js';
import {
  loopSuccessor,
  restartedSuccessor,
  supervisorSuccessor,
} from '../../../src/runtime/upgrades/successor.js';

const wait = { initial: 1000, max: 60_000 };
const SETTINGS = { sleepMs: 500, backoff: { network: wait, service: wait, unknown: wait } };
const signal = (name, argument) => ({ kind: 'signal', name, argument });
const memo = (state, more = {}) => ({ kind: 'memo', memo: { state, ...more } });
const finish = (atMs, errorClass) => {
  const at = new Date(atMs).toISOString();
  const result = { startedAt: at, finishedAt: at, failure: errorClass ? { errorClass } : null };
  return { kind: 'activity', name: 'finishRun', args: [result, { unsaved: [] }] };
};
const history = (events, input) => ({ type: 'service', input, memo: {}, events });
const successor = (events, input) => loopSuccessor(history(events, input), SETTINGS, 0);
const cycle = (atMs, errorClass) => [memo('running'), finish(atMs, errorClass)];

it.each([
  ['a sleep', cycle(7000), 7500],
  ['a second failure', [...cycle(1, 'network'), ...cycle(7000, 'network')], 9000],
  [
    'a backoff of other settings',
    [...cycle(7000, 'network'), memo('backing-off', { lastCycleMs: 7000, backoffMs: 30 })],
    7030,
  ],
  ['a trigger that was not handled', [...cycle(7000), signal('runNow')], 0],
  ['a trigger that was handled', [signal('runNow'), ...cycle(7000)], 7500],
  ['a trigger during the last cycle', [memo('running'), signal('runNow'), finish(7000)], 0],
  ['a triggered cycle that is cut off', [...cycle(7000), signal('runNow'), memo('running')], 0],
  ['a pause during a cycle that is cut off', [memo('running'), signal('pause')], Infinity],
  ['a trigger while paused', [signal('pause'), signal('runNow')], 0],
  [
    'a stop that a start has overtaken',
    [...cycle(7000), signal('stop'), signal('keepRunning')],
    7500,
  ],
  [
    'results that only the memo has',
    [memo('backing-off', { lastCycleMs: 7000, nextRunMs: 8000 })],
    8000,
  ],
])('a loop keeps its next run after %s', (_name, events, expected) => {
  expect(nextRunMs(successor(events).input.memory)).toBe(expected);
});

it.each([[signal('stop')], [{ kind: 'cancel' }]])(
  'a loop that got %j has no successor',
  (event) => {
    expect(successor([event])).toBeNull();
    expect(successor([event], { once: true })).toBeNull();
  },
);

it('a loop is paused exactly if its last pause or resume says so, and its input is valid', () => {
  const event = fc.constantFrom(
    ...['pause', 'resume', 'runNow', 'other'].map((name) => signal(name)),
    ...cycle(5),
    finish(9, 'service'),
  );
  const property = fc.property(fc.array(event), fc.boolean(), (events, before) => {
    const { input } = successor(events, { memory: { paused: before }, fromANewerVersion: 1 });
    const expected = events.reduce(
      (paused, { name }) => ({ pause: true, resume: false })[name] ?? paused,
      before,
    );
    expect(input.memory.paused).toBe(expected);
    expect(loopInputProblem(input)).toBeUndefined();
  });
  fc.assert(property, { seed: 1 });
});

const reconcile = (plan) => signal('reconcile', { requestId: 'a', plan });
const started = [
  reconcile('A'),
  memo('preflight'),
  { kind: 'activity', name: 'stopOtherLoops', args: [['worker:x']] },
  memo('running'),
];

it.each([
  ['a plan in force', started, { plan: null, status: { state: 'running', loops: ['worker:x'] } }],
  ['a plan that waits', [...started, reconcile('B')], { plan: 'B' }],
  ['a plan under way', [...started, reconcile('B'), memo('preflight')], { plan: 'B' }],
  [
    'a fatal preflight',
    [reconcile('A'), memo('preflight'), memo('failed')],
    { plan: null, status: { state: 'failed' } },
  ],
  [
    'a loop failure that was not handled',
    [
      ...started,
      signal('loopDied', { workflowId: 'worker:x' }),
      signal('loopDied', { workflowId: 'y' }),
    ],
    { deaths: [{ workflowId: 'worker:x' }] },
  ],
])('the supervisor keeps %s', (_name, events, expected) => {
  expect(supervisorSuccessor(history(events)).input.memory).toMatchObject(expected);
});

const released = (name) =>
  decodeHistory(
    historyFromJSON(
      JSON.parse(readFileSync(new URL(`histories/${name}.json`, import.meta.url), 'utf8')),
    ),
  );

it('reads the histories of 0.1.0', () => {
  const loop = released('service-loop');
  const running = loop.events.filter(({ name }) => name !== 'stop');
  expect(successor(running).input.memory).toMatchObject({
    cycles: running.filter(({ name }) => name === 'finishRun').length,
    lastRun: { worker: 'service', outcome: 'failed' },
    // Its memo says 1: the second failure ended the history before the memo was written.
    consecutiveFailures: 2,
  });
  expect(supervisorSuccessor(released('supervisor')).input.memory).toMatchObject({
    plan: null,
    status: { state: 'halted', detail: expect.stringContaining('worker:service ended') },
  });
  expect(restartedSuccessor(released('backfill'))).toMatchObject({
    type: 'backfill',
    input: { id: expect.any(String) },
  });
  expect(restartedSuccessor(released('projectSchedule')).input).toHaveProperty('hostQueue');
});
