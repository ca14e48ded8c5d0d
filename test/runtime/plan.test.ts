import { expect, it } from 'vitest';
import { features } from '../../src/app/features.js';
import { findWorker } from '../../src/app/workers.js';
import { settingsSchema } from '../../src/runtime/config.js';
import { planCycle } from '../../src/runtime/plan.js';
import { configIn } from '../support/inside.js';
import { createFolder } from '../support/process.js';

const config = { settings: settingsSchema(features).parse({}) };

// 2026-01-05 is a Monday.
it.each([
  ['service', 'loop', '2026-01-04T23:59:59Z', undefined, 5, false],
  ['service', 'loop', '2026-01-05T00:00:00Z', undefined, 10, true],
  ['service', 'loop', '2026-01-06T03:59:59Z', undefined, 10, true],
  ['service', 'loop', '2026-01-06T04:00:00Z', undefined, 5, false],
  ['service', 'loop', '2026-01-07T01:00:00Z', undefined, 5, false],
  ['service', 'once', '2026-01-07T01:00:00Z', undefined, 15, false],
  ['service', 'once', '2026-01-05T01:00:00Z', undefined, 30, true],
  ['service', 'once', '2026-01-05T01:00:00Z', 30_000, 0.5, true],
  ['database-service', 'loop', '2026-01-05T01:00:00Z', undefined, 5, false],
  ['database-service', 'once', '2026-01-05T01:00:00Z', undefined, 10, false],
])(
  'plans %s (%s) at %s, asked for %s ms, with %d minutes',
  (name, trigger, startedAt, explicitMs, minutes, peakHours) => {
    const plan = planCycle(findWorker(name), config, { trigger, startedAt }, explicitMs);
    expect(plan).toMatchObject({ windowMs: minutes * 60_000, peakHours, sleepMs: 1000 });
    expect(plan.stepLimitMs).toBeGreaterThan(plan.windowMs);
  },
);

it.each([
  ['maintenance', 600],
  ['stale-claims', 60],
  ['idle-pull-requests', 3600],
  ['scheduler', 60],
  ['service', 1],
])('with temporal.fewerActions, %s sleeps for %d s', (name, seconds) => {
  const typed =
    'temporal: { fewerActions: true }\nworkers: { stale-claims: { sleepBetweenCycles: 1m } }';
  const slow = configIn(createFolder({ 'hookwarden.yaml': typed }), {});
  expect(
    planCycle(findWorker(name), slow, { trigger: 'loop', startedAt: '2026-01-07T01:00:00Z' }),
  ).toMatchObject({ sleepMs: seconds * 1000, takeoverMs: 90_000 });
});
