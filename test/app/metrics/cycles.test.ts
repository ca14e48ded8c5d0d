import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { readCycles } from '../../../src/app/metrics/cycles.js';
import { workers } from '../../../src/app/workers.js';
import { cleanupFeature } from '../../../src/features/cleanup/index.js';
import { deleteExpired } from '../../../src/features/cleanup/delete.js';
import { render } from '../../../src/platform/metrics.js';
import { createLoopActivities } from '../../../src/runtime/runs/activities.js';
import { recordRunStart } from '../../../src/runtime/runs/store.js';
import { samplesOf } from '../../support/metrics.js';
import { openSteps } from '../../support/steps.js';

const LOOP = 'worker="maintenance",trigger="loop"';
const SUCCEEDED = `worker_cycles_total{${LOOP},outcome="succeeded"}`;
const CORRECTED = 'repairs_total{worker="maintenance",kind="run_corrected"}';

const result = ({ seconds = 2, counts = { corrected: 3 }, ...rest } = {}) => ({
  runId: randomUUID(),
  worker: 'maintenance',
  repository: null,
  trigger: 'loop',
  dryRun: false,
  workflowId: 'worker:maintenance',
  startedAt: new Date(1e12).toISOString(),
  finishedAt: new Date(1e12 + seconds * 1000).toISOString(),
  outcome: 'succeeded',
  event: { event: 'maintenance', ...counts },
  failure: null,
  ...rest,
});

async function open() {
  const services = await openSteps('maintenance');
  const { finishRun } = createLoopActivities(services, workers);
  return {
    db: services.db,
    finish: (run, unsaved = []) => finishRun(run, { pinged: false, unsaved }),
    scrape: async () => samplesOf(await render(await readCycles(services.db))),
  };
}

test('a run counts once, however often and however concurrently its end is recorded', async () => {
  const { db, finish, scrape } = await open();
  expect(await scrape()).toMatchObject({ [SUCCEEDED]: 0, [CORRECTED]: 0 });
  const [started, neverStarted] = [result(), result()];
  await recordRunStart(db, started);
  await Promise.all(
    [started, neverStarted].flatMap((run) => [finish(run), finish(run), finish(run)]),
  );
  await finish(result(), [started, neverStarted, result()]);
  await expect.poll(scrape).toMatchObject({ [SUCCEEDED]: 4, [CORRECTED]: 12 });
});

test('the counters keep their values when cleanup trims the runs', async () => {
  const { db, finish, scrape } = await open();
  await finish(result());
  await expect.poll(scrape).toMatchObject({ [SUCCEEDED]: 1 });
  const before = await scrape();
  expect(await deleteExpired(db, cleanupFeature.expiring.workerRuns, new Date(), 10)).toBe(1);
  expect(await scrape()).toEqual(before);
});

test('durations fall into cumulative buckets, also past the largest', async () => {
  const { finish, scrape } = await open();
  await finish(result({ seconds: 5000 }), [
    result({ seconds: 1 }),
    result({ seconds: 2, outcome: 'failed' }),
  ]);
  const bucket = (le) => `worker_cycle_duration_seconds_bucket{${LOOP},le="${le}"}`;
  await expect.poll(scrape).toMatchObject({
    [bucket(0.5)]: 0,
    [bucket(1)]: 1,
    [bucket(1800)]: 2,
    [bucket('+Inf')]: 3,
    [`worker_cycle_duration_seconds_sum{${LOOP}}`]: 5003,
    [`worker_cycle_duration_seconds_count{${LOOP}}`]: 3,
    [`worker_cycles_total{${LOOP},outcome="failed"}`]: 1,
  });
});

test('a dry run and a run without counts repair nothing, and a failed run keeps what it repaired', async () => {
  const { finish, scrape } = await open();
  await finish(result({ trigger: 'once', dryRun: true }), [
    result({ counts: {} }),
    result({ counts: { corrected: 'many', rerequested: -1 } }),
    result({ counts: { corrected: 1 }, outcome: 'failed' }),
  ]);
  await expect.poll(scrape).toMatchObject({
    [CORRECTED]: 1,
    'repairs_total{worker="maintenance",kind="run_rerequested"}': 0,
    'worker_cycles_total{worker="maintenance",trigger="once",outcome="succeeded"}': 1,
  });
});
