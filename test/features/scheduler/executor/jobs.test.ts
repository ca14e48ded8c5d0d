import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  enqueueJob,
  findJob,
  retryJob,
  startJob,
} from '../../../../src/features/scheduler/store/jobs.js';
import { createProject, gated, once } from '../../../support/projects.js';
import { openExecutor } from './setup.js';

test("a run takes 10 jobs in order, beside its own project's long task", async () => {
  const { db, schedule, jobs, call } = await openExecutor();
  const project = await createProject(db, 'shop', {
    tasks: [once('long', gated('long'))],
    jobs: { note: 'cat >> notes; echo >> notes' },
  });
  const payloads = Array.from({ length: 11 }, (_, n) => `{"n": 9007199254740993${n}}`);
  for (const payloadJson of payloads)
    await enqueueJob(db, project.id, { type: 'note', payloadJson });
  const long = schedule(project);
  await project.pidOf('long');

  expect(await jobs(project)).toEqual({ outcome: 'finished', commands: 10 });
  expect(project.read('notes').trim().split('\n')).toEqual(payloads.slice(0, 10));
  writeFileSync(project.path('long.go'), '');
  await long;
  await db.query(`UPDATE project_jobs SET finished_at = now() - interval '31 days'`);
  expect(await call('reviewProjects')).toMatchObject({ pruned: 10 });
});

test('a job has 5 attempts at growing distances, then alerts until a retry succeeds', async () => {
  const { db, jobs, firing } = await openExecutor();
  const project = await createProject(db, 'shop', { jobs: { mail: 'test -e fixed' } });
  await enqueueJob(db, project.id, { type: 'mail', id: 'j' });
  const job = () => findJob(db, project.id, 'j');

  for (const attempts of [1, 2, 3, 4]) {
    const beforeMs = Date.now();
    expect(await jobs(project)).toMatchObject({ commands: 1 });
    const { dueAt, ...rest } = await job();
    expect(rest).toMatchObject({ state: 'queued', attempts });
    expect(dueAt - attempts * 60_000).toBeGreaterThanOrEqual(beforeMs);
    expect(dueAt - attempts * 60_000).toBeLessThanOrEqual(Date.now());
    expect(await firing()).toEqual({});
    await db.query('UPDATE project_jobs SET due_at = now()');
  }
  await jobs(project);
  expect(await job()).toMatchObject({ state: 'failed', lastError: 'exited with code 1' });
  expect(await firing()).toEqual({ 'project:shop:job:j': expect.stringContaining('attempt 5') });

  writeFileSync(project.path('fixed'), '');
  await retryJob(db, project.id, 'j');
  await jobs(project);
  expect(await job()).toMatchObject({ state: 'done', attempts: 1, lastError: null });
  expect(await firing()).toEqual({});
});

test('a job left running is taken back, and one with no handler fails with the cause', async () => {
  const { db, executor, jobs, runsOf } = await openExecutor();
  const project = await createProject(db, 'shop', { jobs: { mail: 'true' } });
  await enqueueJob(db, project.id, { type: 'mail', id: 'cut' });
  await enqueueJob(db, project.id, { type: 'male', id: 'typo' });
  const start = { projectId: project.id, runId: randomUUID(), dispatchId: 'crashed' };
  await startJob(db, { ...executor, ...start, startedAt: new Date(0) });

  await jobs(project);
  expect(await runsOf(project)).toMatchObject([
    { jobId: 'cut', outcome: 'interrupted' },
    { jobId: 'cut', outcome: 'succeeded' },
    { jobId: 'typo', detail: expect.stringMatching(/add "male" under `jobs` in .*schedule.yaml/) },
  ]);
  expect(await findJob(db, project.id, 'typo')).toMatchObject({ state: 'failed', attempts: 1 });
});
