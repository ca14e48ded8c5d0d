import { expect, test } from 'vitest';
import { changeJobs } from '../../../../src/core/state/jobs/changes.js';
import { openState } from '../../../support/state.js';

test('changes lock their jobs in the order of the ids, so that they cannot deadlock with a batch', async () => {
  const { db, hold, untilBlocked } = await openState();
  const jobs = await db.query(`
    INSERT INTO runner_jobs (id, repository_id, run_id, status, labels, enqueued_at)
    SELECT id, 1, 1, 'queued', '{}', now() FROM unnest('{2,1}'::int[]) AS id
    RETURNING id, revision, status`);
  const release = await hold('SELECT FROM runner_jobs WHERE id = 1 FOR NO KEY UPDATE');
  const changing = changeJobs(
    db,
    jobs.map((job) => ({ job, patch: { check_count: 1 }, transitions: [] })),
  );
  await untilBlocked(1);
  const free = await db.query('SELECT id FROM runner_jobs FOR NO KEY UPDATE SKIP LOCKED');
  await release();
  expect(await changing).toEqual(new Set(['1', '2']));
  expect(free).toEqual([{ id: '2' }]);
});
