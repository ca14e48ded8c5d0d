import { expect, test } from 'vitest';
import { findJob } from '../../src/features/scheduler/store/jobs.js';
import { createFolder } from '../support/process.js';
import { createProject, gated, HOST, isAlive, once } from '../support/projects.js';
import { createSystem } from '../support/system.js';
import { waitFor } from '../support/wait.js';

const outcomes = async (db) =>
  Object.fromEntries(
    (await db.query('SELECT task, outcome FROM project_runs')).map((r) => [r.task, r.outcome]),
  );

test('a user adds a project and runs it; a run never overlaps, and ends when it is cancelled', async () => {
  const settings = { workers: { scheduler: { host: HOST, executorLease: '4s' } } };
  const system = await createSystem({ loops: [], settings });
  await system.start('worker');
  const folder = createFolder({
    'schedule.yaml': JSON.stringify({
      tasks: [once('bad', String.raw`printf '\033[31mred'; exit 4`), once('good', 'true')],
      jobs: { mail: 'cat' },
    }),
  });

  expect((await system.cli('project', 'add', 'shop', folder)).code).toBe(0);
  const dry = await system.cli('schedule', 'run', '--dry-run');
  expect(dry.stdout).toBe('shop bad: is due\nshop good: is due\n');
  const ran = await system.cli('schedule', 'run', 'shop');
  expect(ran.code).toBe(1);
  expect(ran.stdout).toMatch(/bad: exited with code 4.*\n {2}\| \\u001b\[31mred\n.*good: exited/);
  expect((await system.cli('schedule', 'list')).stdout).toMatch(
    /shop +active +bad .* failed +4 +in /,
  );

  const slow = await createProject(system.db, 'slow', { tasks: [once('slow', gated('slow'))] });
  const running = system.spawn(['schedule', 'run', 'slow']);
  const pid = await slow.pidOf('slow');
  await system.cli('project', 'job', 'add', 'shop', 'mail', '--id', 'j', '--payload', '"p4yload"');
  const { event } = await system.sdk.run('scheduler');
  expect(event).toMatchObject({ projects: 2, schedule_runs: 1, job_runs: 1, skipped_ticks: 1 });
  await waitFor(async () => (await findJob(system.db, '1', 'j')).state === 'done');
  expect((await system.cli('schedule', 'logs', 'shop', '--limit', '1')).stdout).toContain(
    'p4yload',
  );

  expect(await running.kill('SIGINT')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('slow: was cancelled'),
  });
  await waitFor(() => !isAlive(pid));
  expect(await outcomes(system.db)).toMatchObject({ slow: 'cancelled' });
});

test('a command dies with its killed executor, and another process takes the host over', async () => {
  const scheduler = { host: HOST, executorLease: '3s', sleepBetweenCycles: '2s' };
  const system = await createSystem({ loops: ['scheduler'], settings: { workers: { scheduler } } });
  const project = await createProject(system.db, 'shop', {
    tasks: [once('cut', `echo ran >> log; (${gated('cut')}) & echo $! > child.pid; wait`)],
  });
  const first = await system.startProcess('worker');
  const pids = [await project.pidOf('cut'), await project.pidOf('child')];
  const second = await system.start('worker');
  await waitFor(
    async () => (await system.db.query('SELECT FROM projects WHERE skipped_ticks > 0'))[0],
  );
  expect(second.output.stderr).not.toContain("host's executor");

  await first.kill('SIGKILL');
  await waitFor(() => !pids.some(isAlive));
  await waitFor(async () => (await outcomes(system.db)).cut === 'interrupted');
  const next = await createProject(system.db, 'next', { tasks: [once('next', gated('next'))] });
  const pid = await next.pidOf('next');
  await second.stop();
  expect(isAlive(pid)).toBe(false);
  expect(await outcomes(system.db)).toEqual({ cut: 'interrupted', next: 'interrupted' });
  expect(await system.db.query('SELECT FROM scheduler_hosts')).toEqual([]);
  expect(project.read('log')).toBe('ran\n');
});
