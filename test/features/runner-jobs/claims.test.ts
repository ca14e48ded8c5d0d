import fc from 'fast-check';
import { expect, test } from 'vitest';
import { timestamp } from '../../../src/dev/github/state.js';
import { jobSettings } from '../../../src/features/runner-jobs/settings.js';
import { claimJob, startJob } from '../../../src/features/runner-jobs/store/claims.js';
import { at, delivery, repository, workflowJobPayload } from '../../support/payloads.js';
import { openState } from '../../support/state.js';

async function setUp() {
  const { db, apply, rows } = await openState();
  const event = (id, fields, more) =>
    delivery(
      'workflow_job',
      workflowJobPayload({ id, created_at: timestamp(Date.now()), ...fields }, more),
    );
  const claim = (runner) =>
    claimJob(db, { runnerName: 'vm', labels: ['self-hosted'], ...runner }, jobSettings.parse({}));
  return {
    db,
    apply,
    event,
    claim: async (runner) => (await claim(runner))?.id,
    async start(runnerName) {
      const claimed = await claim({ runnerName });
      if (claimed) await startJob(db, claimed.id, claimed.claimToken);
      return claimed?.id;
    },
    ranOn: (id, runner_name, fields) =>
      event(id, {
        status: 'in_progress',
        runner_name,
        started_at: timestamp(Date.now()),
        ...fields,
      }),
    jobs: async () =>
      (await rows('runner_jobs')).map(({ status, claimed_by }) => `${status} ${claimed_by}`),
  };
}

test('a job with no labels goes only to a claim with none', async () => {
  const { apply, event, claim } = await setUp();
  await apply(event(1, { labels: [] }), event(2, { labels: ['linux'] }));
  expect(await claim({ labels: ['gpu'] })).toBeUndefined();
  expect([await claim({ labels: [] }), await claim({ labels: [] })]).toEqual(['1', undefined]);
});

test('queued outranks pending in any order, whatever their times', async () => {
  const { apply, event, claim } = await setUp();
  const pending = (id) => event(id, { status: 'pending', started_at: at(9) });
  await apply(pending(1), pending(2), event(3));
  await apply(event(2), pending(3));
  expect([await claim(), await claim(), await claim()]).toEqual(['2', '3', undefined]);
});

test.each([
  [{ repository: 'ACME/Web' }, '2'],
  [{ repository: '300' }, '3'],
  [{ owner: 'Other' }, '3'],
  [{ owner: 'acme', repository: 'other/lib' }, undefined],
  [{ repository: 'no/such' }, undefined],
])('a claim for %j gets job %s', async (scope, id) => {
  const { apply, event, claim } = await setUp();
  const within = (name, id) => ({ repository: repository(name, { id }) });
  await apply(
    event(1),
    event(2, {}, within('acme/web', 200)),
    event(3, {}, within('other/lib', 300)),
  );
  expect(await claim(scope)).toBe(id);
});

test.each([
  [{}, 'running null'],
  [{ status: 'completed', conclusion: 'success' }, 'completed null'],
])('a job is queued again once its runner has taken another: %j', async (fields, other) => {
  const { apply, event, start, ranOn, jobs } = await setUp();
  await apply(event(1), event(2));
  await start('vm-1');
  await apply(ranOn(2, 'vm-1', fields));
  expect(await jobs()).toEqual(['queued null', other]);
});

test('a job stays with its runner if GitHub has reported it in progress, or the other came first', async () => {
  const { apply, event, start, ranOn, jobs } = await setUp();
  await apply(event(1), event(2));
  await start('vm-1');
  await start('vm-2');
  await apply(ranOn(1, 'vm-1'));
  await apply(ranOn(3, 'vm-1'), ranOn(4, 'vm-2', { started_at: timestamp(Date.now() - 60_000) }));
  expect((await jobs()).slice(0, 2)).toEqual(['running vm-1', 'running vm-2']);
});

test('the pool starts one runner for each job, however GitHub pairs them', async () => {
  const { db, apply, event, start, ranOn } = await setUp();
  const ids = [1, 2, 3, 4];
  const order = fc.shuffledSubarray(ids, { minLength: ids.length });
  const steps = fc.array(fc.record({ pick: fc.nat(), together: fc.boolean() }), {
    minLength: ids.length,
    maxLength: ids.length,
  });
  await fc.assert(
    fc.asyncProperty(order, steps, fc.integer({ min: 1, max: 4 }), async (jobs, steps, atOnce) => {
      await db.query('TRUNCATE runner_jobs CASCADE');
      await apply(...ids.map((id) => event(id)));
      const idle = [];
      let started = 0;
      const scale = async (limit) => {
        while (idle.length < limit && (await start(`vm-${started}`))) idle.push(`vm-${started++}`);
      };
      let batch = [];
      for (const [index, id] of jobs.entries()) {
        if (batch.length === 0) await scale(atOnce);
        batch.push(ranOn(id, idle.splice(steps[index].pick % idle.length, 1)[0]));
        if (steps[index].together && idle.length > 0) continue;
        await apply(...batch);
        batch = [];
      }
      await apply(...batch);
      await scale(Infinity);
      expect([started, idle]).toEqual([ids.length, []]);
    }),
    { seed: 18, numRuns: 40 },
  );
});
