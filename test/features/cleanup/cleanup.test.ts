import { expect, it } from 'vitest';
import { applyDeliveries } from '../../../src/core/apply/apply.js';
import { storeBatch } from '../../../src/core/deliveries/store-batch.js';
import { readHookRanges } from '../../../src/core/deliveries/store/hook-ranges.js';
import { listVerdicts } from '../../../src/runtime/runs/verdicts.js';
import { startGitHub } from '../../support/github.js';
import { configIn } from '../../support/inside.js';
import { at, delivery, workflowRunPayload } from '../../support/payloads.js';
import { createFolder } from '../../support/process.js';
import { openSteps } from '../../support/steps.js';
import { createSystem } from '../../support/system.js';
import { waitFor } from '../../support/wait.js';

const ids = async (db, table) =>
  (await db.query(`SELECT id FROM ${table} ORDER BY id`)).map(({ id }) => id);
const store = ({ db, publisher, log }, ...batch) => storeBatch(db, publisher, log, batch);

it('deletes what is past its retention in batches, but never a pending or held delivery', async () => {
  const steps = await openSteps('cleanup', {
    settings: { workers: { cleanup: { batchSize: 2 } } },
  });
  await steps.db.query(`
    INSERT INTO github_deliveries (id, event, state, received_at)
    SELECT state || days || copy, 'ping', state, now() - days * interval '1 day'
    FROM unnest('{pending,held,applied,dead}'::text[]) state, unnest('{29,31}'::int[]) days, unnest('{a,b,c}'::text[]) copy;
    INSERT INTO runner_jobs (id, status, updated_at) VALUES
      (1, 'completed', now() - interval '401 days'), (2, 'completed', now()), (3, 'queued', now() - interval '401 days');
    INSERT INTO worker_runs (id, worker, trigger, workflow_id, started_at)
    VALUES (gen_random_uuid(), 'service', 'loop', 'w', now() - interval '15 days')`);

  const dry = steps.run({ dryRun: true });
  expect(await dry.call('deleteOldRows')).toEqual({ deliveries: 6, others: 2 });
  expect(await listVerdicts(steps.db, dry.runId)).toContainEqual({
    subject: 'deliveries',
    verdict: 'delete',
    detail: '6 rows',
  });
  expect(await steps.call('deleteOldRows')).toEqual({ deliveries: 6, others: 2 });
  const left = await ids(steps.db, 'github_deliveries');
  expect([left.length, left.filter((id) => /^(applied|dead)31/.test(id))]).toEqual([18, []]);
  expect(await ids(steps.db, 'runner_jobs')).toEqual(['2', '3']);
});

it.each([
  ['71h', 'https://api.github.com', 'at least 3d'],
  ['6d', 'https://git.example/api/v3/', 'at least 7d'],
])(
  "refuses a retention of %s with %s, which is less than GitHub's log",
  (retention, GITHUB_API_URL, words) => {
    const folder = createFolder({
      'hookwarden.yaml': `workers:\n  cleanup:\n    retention: ${retention}\n`,
    });
    expect(() => configIn(folder, { GITHUB_API_URL })).toThrow(new RegExp(`yaml:3: .*${words}`));
  },
);

it('deletes runs that succeeded for good, until they are run again', async () => {
  const steps = await openSteps('cleanup');
  const apply = async (...runs) => {
    const batch = runs.map((run) => delivery('workflow_run', workflowRunPayload(run)));
    await store(steps, ...batch);
    await applyDeliveries(
      steps.db,
      steps.log,
      batch.map(({ id }) => id),
    );
  };
  const done = { status: 'completed', updated_at: at(9) };
  await apply(
    { id: 1, ...done, conclusion: 'success' },
    { id: 2, ...done, conclusion: 'failure' },
    { id: 3 },
  );
  expect(await steps.call('deleteSucceededRuns')).toBe(1);
  await apply({ id: 1, status: 'in_progress', updated_at: at(10) });
  expect(await ids(steps.db, 'github_workflow_runs')).toEqual(['2', '3']);
  await apply({ id: 1, run_attempt: 2 });
  expect(await ids(steps.db, 'github_workflow_runs')).toEqual(['1', '2', '3']);
});

it('syncs the ranges as an App, and keeps the old ones after an empty or a failed reply', async () => {
  const github = await startGitHub();
  const steps = await openSteps('cleanup', { env: github.appEnv });
  expect(await steps.call('syncHookRanges')).toEqual({ ranges: 4, skipped: false });
  for (const hooks of [[], undefined, ['nonsense']]) {
    github.meta.hooks = hooks;
    expect((await steps.call('syncHookRanges')).ranges).toBe(4);
  }
  github.addFault({ connection: 'cut' });
  await expect(steps.call('syncHookRanges')).rejects.toThrow('GET /meta');
  expect(await readHookRanges(steps.db)).toContain('2a0a:a440::/29');
});

it('refuses a held delivery only by ranges that are newer than it, and lets a trusted copy replace it', async () => {
  const github = await startGitHub();
  const steps = await openSteps('cleanup', {
    env: github.env,
    broker: true,
    settings: { addressCheck: { enabled: true } },
  });
  const drain = () => steps.call('drainForbidden', { deadlineMs: 0, lengthMs: 1 });
  const states = async () =>
    Object.fromEntries(
      (await steps.db.query('SELECT id, state FROM github_deliveries')).map(({ id, state }) => [
        id,
        state,
      ]),
    );
  await steps.call('syncHookRanges');
  const [{ fetched_at: fetchedAt }] = await steps.db.query(
    'SELECT fetched_at FROM github_hook_ranges',
  );
  const held = (id, heldFrom) =>
    delivery('ping', { forged: true }, { id, heldFrom, receivedAt: fetchedAt });
  await store(steps, held('new-range', '2001:db8::1'), held('stranger', '203.0.113.9'));
  expect(await drain()).toBe(0);

  github.meta.hooks.push('2001:db8::/32');
  await steps.call('syncHookRanges');
  expect(await drain()).toBe(2);
  expect(await states()).toEqual({ 'new-range': 'pending', stranger: 'dead' });
  const dated = () => steps.db.query('SELECT id FROM github_deliveries WHERE dead_at IS NOT NULL');
  expect(await dated()).toEqual([{ id: 'stranger' }]);

  await store(steps, delivery('ping', '{}', { id: 'stranger' }));
  expect(
    await steps.db.query(`SELECT state, body FROM github_deliveries WHERE id = 'stranger'`),
  ).toEqual([{ state: 'pending', body: Buffer.from('{}') }]);
  expect(await dated()).toEqual([]);
});

it('holds and releases through the real intake, and runs the later steps after one fails', async () => {
  const github = await startGitHub();
  const settings = { addressCheck: { enabled: true, trustedProxies: ['127.0.0.0/8'] } };
  const system = await createSystem({
    env: github.env,
    settings,
    loops: ['service'],
    proxied: true,
  });
  await system.start();
  const from = (address) => system.post('ping', {}, { headers: { 'x-forwarded-for': address } });
  const cleanup = () => system.sdk.run('cleanup', { window: '100ms' });
  await system.delivery((await from('203.0.113.9')).id);

  await cleanup();
  const held = await waitFor(async () => {
    const row = await system.deliveryRow((await from('203.0.113.9')).id);
    return row.state === 'held' && row;
  });
  expect(held.reason).toContain('203.0.113.9');
  await system.delivery((await from('192.30.252.1')).id);

  const off = github.addFault({ status: 500 });
  await system.db.query(
    `INSERT INTO github_workflow_runs (id, status, conclusion) VALUES (1, 'completed', 'success')`,
  );
  expect(await cleanup()).toMatchObject({
    outcome: 'failed',
    event: {
      event: 'cleanup',
      meta_hook_ranges: null,
      forbidden_consumed: 0,
      workflow_runs_deleted: 1,
    },
  });
  off();
  github.meta.hooks.push('203.0.113.0/24');
  expect((await cleanup()).event).toMatchObject({
    github_rows_deleted: 0,
    meta_hook_ranges: 5,
    forbidden_consumed: 1,
  });
  await system.delivery(held.id);
  expect(github.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
});
