import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { acquireHostLease } from '../../../../src/features/scheduler/store/hosts.js';
import {
  findProject,
  removeProject,
  setPaused,
} from '../../../../src/features/scheduler/store/registry.js';
import { startEndpoint } from '../../../support/endpoint.js';
import { createProject, gated, HOST, once } from '../../../support/projects.js';
import { waitFor } from '../../../support/wait.js';
import { openExecutor } from './setup.js';

test('due tasks run in file order and once a period, and a failure alerts until it is fixed', async () => {
  const { db, executor, schedule, runsOf, firing } = await openExecutor();
  const check = await startEndpoint();
  const project = await createProject(db, 'shop', {
    tasks: [
      once('z', String.raw`printf 'a\000b\377'; test -e fixed`, { healthcheck: `${check.url}/z` }),
      once('a', 'pwd -P'),
    ],
  });

  expect(await schedule(project)).toEqual({ outcome: 'finished', commands: 2 });
  expect(await schedule(project)).toEqual({ outcome: 'finished', commands: 0 });
  expect(await runsOf(project)).toMatchObject([
    { task: 'z', outcome: 'failed', exitCode: 1, output: 'a\ufffdb\ufffd' },
    { task: 'a', outcome: 'succeeded', output: expect.stringContaining(project.directory) },
  ]);
  expect(await firing()).toEqual({ 'project:shop:task:z': expect.stringContaining('code 1') });

  writeFileSync(project.path('fixed'), '');
  await db.query(`UPDATE project_tasks SET last_started_at = '2000-01-01' WHERE task = 'z'`);
  expect(await schedule(project)).toMatchObject({ commands: 1 });
  expect(await firing()).toEqual({});
  await executor.pinger.flush();
  expect(check.requests.map(({ path }) => path)).toEqual(['/z/start', '/z/fail', '/z/start', '/z']);
});

test('a broken file alerts with its line, and alerts end with their task or project', async () => {
  const { db, schedule, firing, call } = await openExecutor();
  const project = await createProject(db, 'shop', 'tasks:\n  - { id: a, command: x, every: week }');
  const rewrite = (tasks) =>
    writeFileSync(project.path('schedule.yaml'), JSON.stringify({ tasks }));

  expect(await schedule(project)).toEqual({ outcome: 'broken', commands: 0 });
  expect(await firing()).toEqual({ 'project:shop:file': expect.stringMatching(/schedule.yaml:2/) });
  rewrite([once('a', 'false')]);
  await schedule(project);
  rewrite([once('b', 'false')]);
  await schedule(project);
  expect(Object.keys(await firing())).toEqual(['project:shop:task:b']);
  await removeProject(db, project.id);
  await call('reviewProjects');
  expect(await firing()).toEqual({});
});

test('a run that waited for a slot obeys a pause, a removal and an edit made meanwhile', async () => {
  const { db, schedule } = await openExecutor({ maxConcurrency: 1 });
  const hog = await createProject(db, 'hog', { tasks: [once('hog', gated('hog'))] });
  const hogging = schedule(hog);
  await hog.pidOf('hog');
  const waiting = await Promise.all(
    ['paused', 'removed', 'edited'].map((name) =>
      createProject(db, name, { tasks: [once('t', 'echo old > ran')] }),
    ),
  );
  const [, removed, edited] = waiting;
  const results = Promise.all(waiting.map((project) => schedule(project)));
  for (const { id } of waiting) await waitFor(async () => (await findProject(db, 'id', id)).readAt);

  await setPaused(db, 'paused', true);
  await removeProject(db, removed.id);
  const tasks = [once('t', 'echo new > ran')];
  writeFileSync(edited.path('schedule.yaml'), JSON.stringify({ tasks }));
  writeFileSync(hog.path('hog.go'), '');
  await hogging;
  expect((await results).map(({ outcome }) => outcome)).toEqual([
    'inactive',
    'inactive',
    'finished',
  ]);
  expect(waiting.map(({ read }) => read('ran'))).toEqual(['', '', 'new\n']);
});

test('two runs at once start a task once, and a process without the lease starts none', async () => {
  const { db, schedule } = await openExecutor();
  const project = await createProject(db, 'shop', { tasks: [once('t', 'echo ran >> log')] });
  const rival = { host: HOST, executorId: randomUUID() };
  expect(
    await acquireHostLease(db, rival, { leaseMs: 1, mayTakeOver: true, selectors: {} }),
  ).toBeUndefined();
  expect(await schedule(project, rival)).toMatchObject({ commands: 0 });
  await Promise.all([schedule(project), schedule(project), schedule(project)]);
  expect(project.read('log')).toBe('ran\n');
});

test("a command gets its project's .env and none of Hookwarden's secrets", async () => {
  vi.stubEnv('GITHUB_TOKEN', 'process-s3cret');
  onTestFinished(() => vi.unstubAllEnvs());
  const ours = { GITHUB_WEBHOOK_SECRET: 's3cret', ADMIN_TOKEN: 'admin-s3cret' };
  const { db, schedule, runsOf } = await openExecutor({}, ours);
  async function environmentWith(name, text) {
    const files = { '.env': text };
    const project = await createProject(db, name, { tasks: [once('env', ['env'])] }, { files });
    await schedule(project);
    return (await runsOf(project))[0].output;
  }

  const other = await environmentWith('other', 'DATABASE_URL=postgres://theirs');
  expect(other).toContain('DATABASE_URL=postgres://theirs');
  expect(other).toContain(`PATH=${process.env.PATH}`);
  const own = await environmentWith(
    'own',
    'GITHUB_WEBHOOK_SECRET=s3cret\nADMIN_TOKEN=admin-s3cret\nHEALTHCHECKSIO_HOOKS=s3cret\nCOLOUR=red',
  );
  expect(own).toContain('COLOUR=red');
  expect(other + own).not.toContain('s3cret');
});

test('a host with no executor alerts at the second tick, and old records are pruned', async () => {
  const { db, schedule, call, firing, runsOf } = await openExecutor();
  await createProject(db, 'far', {}, { host: 'gone' });
  const project = await createProject(db, 'shop', {
    tasks: [once('old', 'true'), once('new', 'true')],
  });
  await schedule(project);
  await db.query(
    `UPDATE project_runs SET started_at = now() - interval '57 days' WHERE task = 'old'`,
  );

  expect(await call('reviewProjects')).toEqual({ hosts_without_executor: 1, pruned: 1 });
  expect(await firing()).toEqual({});
  await call('reviewProjects');
  expect(Object.keys(await firing())).toEqual(['executor:gone']);
  expect(await runsOf(project)).toMatchObject([{ task: 'new' }]);
});

test('a new cron task waits for its first time, also through a broken file, and missed times are one run', async () => {
  const { db, schedule } = await openExecutor();
  const inHalfAnHour = new Date(Date.now() + 30 * 60_000).getUTCMinutes();
  const file = JSON.stringify({
    tasks: [{ id: 'a', command: 'true', cron: `${inHalfAnHour} * * * *` }],
  });
  const project = await createProject(db, 'shop', file);
  await db.query(`UPDATE projects SET created_at = '2000-01-01'`);
  expect(await schedule(project)).toMatchObject({ commands: 0 });
  await db.query(
    `UPDATE projects SET cron_since = jsonb_build_object('a', now() - interval '3 hours')`,
  );
  writeFileSync(project.path('schedule.yaml'), 'tasks: 1');
  expect(await schedule(project)).toMatchObject({ outcome: 'broken' });
  writeFileSync(project.path('schedule.yaml'), file);
  expect([await schedule(project), await schedule(project)]).toMatchObject([
    { commands: 1 },
    { commands: 0 },
  ]);
});
