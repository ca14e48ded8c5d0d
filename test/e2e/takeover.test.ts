import { writeFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { connect } from '../../src/index.js';
import { openTemporal } from '../../src/platform/temporal/connection.js';
import { startTakeover } from '../../src/runtime/upgrades/takeover.js';
import { startGitHub } from '../support/github.js';
import { buildWithChangedWorkflows } from '../support/other-build.js';
import { startProgram } from '../support/process.js';
import { createProject, gated, HOST, once } from '../support/projects.js';
import { onFinished } from '../support/services.js';
import { createSystem, TOKEN } from '../support/system.js';
import { waitFor } from '../support/wait.js';

let otherBuild;
beforeAll(async () => ((otherBuild = await buildWithChangedWorkflows()), undefined));

async function startOther(system) {
  const options = { cwd: system.folder, env: system.variables };
  const other = startProgram(process.execPath, [otherBuild, 'worker'], options);
  await other.logged('the loops are running');
  return other;
}
const handleOf = (system, id) => system.temporal.client.workflow.getHandle(id);
const takenOver = (worker, id) =>
  worker.logged(({ workflow_id, msg }) => workflow_id === id && msg.includes('taken over'));
const HOURLY = { sleepBetweenCycles: '1h' };

it('takes over every workflow that it cannot replay, each with its state', async () => {
  const github = await startGitHub();
  github.addPullRequest(github.addRepository('acme/api'));
  const loops = [
    'service',
    'stale-claims',
    'stale-queued-jobs',
    'orphaned-runners',
    'idle-pull-requests',
    'maintenance',
    'issue-poller',
  ];
  const system = await createSystem({
    env: github.appEnv,
    loops,
    settings: {
      repositories: ['acme/api'],
      backoff: { unknown: { initial: '1h', max: '9h' } },
      workers: {
        ...Object.fromEntries(loops.map((name) => [name, HOURLY])),
        service: { window: '1h' },
      },
    },
  });
  await system.start('server');
  const api = await connect({ adminUrl: system.addresses.adminUrl, adminToken: TOKEN });
  await system.db.query('ALTER TABLE github_workflow_runs RENAME TO away');
  const other = await startOther(system);
  const backingOff = await system.loop('maintenance', { state: 'backing-off' });
  await system.db.query('ALTER TABLE away RENAME TO github_workflow_runs');
  const sleeping = await system.loop('stale-claims', { state: 'sleeping' });
  for (const name of ['stale-queued-jobs', 'orphaned-runners', 'idle-pull-requests'])
    await system.loop(name, { state: 'sleeping' });
  await system.sdk.pause('stale-queued-jobs');
  const hang = github.addFault({ path: /pulls$/, connection: 'hang' });
  const backfill = await api.backfill.start();
  await waitFor(() => github.requests.some(({ path }) => path.endsWith('/pulls')));
  const run = await system.sdk.startRun('database-service', { window: '5s' });
  await waitFor(async () => (await system.runs('database-service'))[0]);

  await other.kill('SIGTERM');
  hang();
  await handleOf(system, 'worker:orphaned-runners').signal('runNow');
  await handleOf(system, 'worker:idle-pull-requests').signal('pause');
  const worker = await system.start('worker');
  for (const id of ['supervisor', 'worker:service', 'worker:issue-poller:acme/api'])
    await takenOver(worker, id);

  const { cycles, nextRunAt, lastRun } = sleeping;
  await expect
    .poll(() => system.sdk.status('stale-claims'))
    .toMatchObject({ state: 'sleeping', cycles, nextRunAt, lastRun });
  await expect
    .poll(() => system.sdk.status('maintenance'))
    .toMatchObject({
      state: 'backing-off',
      consecutiveFailures: 1,
      nextRunAt: backingOff.nextRunAt,
    });
  await system.loop('stale-queued-jobs', { state: 'paused', cycles: 1 });
  await system.loop('idle-pull-requests', { state: 'paused', cycles: 1 });
  await system.loop('orphaned-runners', { state: 'sleeping', cycles: 2 });
  await system.delivery((await system.post('ping', {})).id);
  await expect
    .poll(() => system.sdk.status('issue-poller', { repository: 'acme/api' }))
    .toMatchObject({ state: 'running' });
  await expect
    .poll(() => api.backfill.get())
    .toMatchObject({ id: backfill.id, state: 'finished', pullRequests: { added: 1 } });
  await expect
    .poll(() => system.runs('database-service'))
    .toMatchObject([{ id: run.runId, outcome: 'succeeded' }]);
  await expect
    .poll(() => system.runs('service'))
    .toMatchObject([{ outcome: 'interrupted' }, { outcome: 'running' }]);

  expect(await system.sdk.trigger('maintenance')).toEqual({ taken: true });
  await system.loop('maintenance', { state: 'sleeping' });
  expect(await system.cli('status')).toMatchObject({ code: 0 });
});

it('takes over when the other build leaves a rolling deploy, and lets a scheduled command finish', async () => {
  const settings = {
    workers: { scheduler: { host: HOST, executorLease: '4s' }, 'stale-claims': HOURLY },
  };
  const system = await createSystem({ loops: ['stale-claims'], settings });
  const project = await createProject(system.db, 'shop', {
    tasks: [once('slow', `echo ran >> log; ${gated('slow')}`)],
  });
  // This process is the executor throughout, and the other build alone runs the workflows at first.
  const worker = await system.start('worker');
  await worker.logged("host's executor");
  await system.db.query(
    `INSERT INTO hookwarden_migrations (name, run_on) VALUES ('9999_future', now())`,
  );
  await worker.logged('steps aside');
  writeFileSync(otherBuild.replace('dist/cli/main.js', 'migrations/9999_future.sql'), '');
  const other = await startOther(system);
  await takenOver(other, 'worker:stale-claims');
  const { nextRunAt } = await system.loop('stale-claims', { state: 'sleeping' });
  await system.sdk.run('scheduler');
  await project.pidOf('slow');
  const dispatch = await handleOf(system, 'project:shop:schedule').describe();

  await system.db.query(`DELETE FROM hookwarden_migrations WHERE name = '9999_future'`);
  await other.kill('SIGKILL');
  await takenOver(worker, 'worker:stale-claims');
  await system.loop('stale-claims', { state: 'sleeping', nextRunAt });
  expect(await handleOf(system, dispatch.workflowId).describe()).toMatchObject({
    runId: dispatch.runId,
    status: { name: 'RUNNING' },
  });

  writeFileSync(project.path('slow.go'), '');
  await takenOver(worker, dispatch.workflowId);
  expect(await handleOf(system, dispatch.workflowId).result()).toEqual({
    outcome: 'finished',
    commands: 0,
  });
  expect(await system.db.query('SELECT outcome FROM project_runs')).toEqual([
    { outcome: 'succeeded' },
  ]);
  expect(project.read('log')).toBe('ran\n');
});

it('takes a loop over once, although a second process has seen it running too', async () => {
  const settings = { workers: { 'stale-claims': HOURLY } };
  const system = await createSystem({ loops: ['stale-claims'], settings });
  await system.start('worker');
  await system.loop('stale-claims', { state: 'sleeping' });
  const handle = handleOf(system, 'worker:stale-claims');
  const execution = await handle.describe();

  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } = system.variables;
  // The slow process is held between its look at the execution and its request to replace it.
  const slow = openTemporal({ address, namespace, taskQueue: system.temporal.taskQueue });
  onFinished(() => slow.close());
  const { workflowService } = slow.client;
  const start = workflowService.startWorkflowExecution.bind(workflowService);
  let release;
  workflowService.startWorkflowExecution = (request) =>
    new Promise((resolve) => (release = resolve)).then(() => start(request));
  const bySlow = startTakeover(system.db, slow, execution);
  await waitFor(() => release);

  const isTakenOver = async () => {
    const { runId, type } = await handle.describe();
    return runId !== execution.runId && type === execution.type;
  };
  const byQuick = await startTakeover(system.db, system.temporal, execution);
  if (byQuick) await waitFor(isTakenOver);
  await handle.signal('pause');
  release();

  const outcomes = [byQuick, await bySlow];
  await waitFor(isTakenOver);
  expect(await system.sdk.status('stale-claims')).toMatchObject({ state: 'paused', cycles: 1 });
  expect(outcomes).toEqual([false, true]);
  expect(await startTakeover(system.db, system.temporal, execution)).toBe(false);
});
