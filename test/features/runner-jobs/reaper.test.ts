import { expect, it } from 'vitest';
import { JOB } from '../../../src/core/state/jobs/changes.js';
import { nextAction } from '../../../src/features/runner-jobs/rules/clocks.js';
import { claimJob, releaseJob, startJob } from '../../../src/features/runner-jobs/store/claims.js';
import { selectDueJobs } from '../../../src/features/runner-jobs/store/due.js';
import { listVerdicts } from '../../../src/runtime/runs/verdicts.js';
import { startGitHub } from '../../support/github.js';
import { hearOf, hoursAgo, jobHistory, jobRow } from '../../support/jobs.js';
import { openSteps } from '../../support/steps.js';

async function setUp({ jobs = {}, own = {}, credentials = true } = {}) {
  const github = await startGitHub();
  const settings = { jobs, workers: { 'stale-queued-jobs': own } };
  const steps = await openSteps('stale-queued-jobs', {
    env: credentials ? github.env : {},
    settings,
  });
  const { db } = steps;
  const api = github.addRepository('acme/api');
  return {
    github,
    steps,
    db,
    api,
    /** A job in a run of its own, which we have heard of as `known` while GitHub has it as `given`. */
    async add(hours, given = {}, known = { status: 'queued', conclusion: null }, repository = api) {
      const job = github.addJob(github.addRun(repository), {
        created_at: hoursAgo(hours),
        ...given,
      });
      await hearOf(db, job, known);
      return job;
    },
    reap: async (name = 'stale-queued-jobs') => (await steps.run({ name }).call('reapJobs')).counts,
    claim: () =>
      claimJob(db, { runnerName: 'r1', labels: ['self-hosted'] }, steps.config.settings.jobs),
    states: (...all) => Promise.all(all.map(async (job) => (await jobHistory(db, job)).at(-1))),
  };
}

it('makes no call without candidates, and settles each kind of old queued job', async () => {
  const { github, steps, db, api, add, reap, states } = await setUp({ own: { batchSize: 3 } });
  const fresh = await add(0.9, { conclusion: 'success' });
  expect([await reap(), github.requests]).toEqual([{}, []]);

  const jobs = [
    await add(2, { id: '9007199254740993', conclusion: 'failure' }),
    await add(700, { status: 'in_progress' }),
    await add(2),
    await add(25),
    await add(25, { status: 'waiting' }),
    await add(2),
    await add(2, {}, {}, github.addRepository('acme/secret', { accessible: false })),
    await add(25, {}, {}, github.findRepository('acme/secret')),
  ];
  api.jobs.delete(String(jobs[5].id));
  const dry = steps.run({ dryRun: true });
  const before = await db.query('SELECT * FROM runner_jobs ORDER BY id');
  const { counts } = await dry.call('reapJobs');
  expect(await db.query('SELECT * FROM runner_jobs ORDER BY id')).toEqual(before);
  expect(await listVerdicts(db, dry.runId)).toContainEqual({
    subject: 'job 9007199254740993',
    verdict: 'completed',
    detail: 'GitHub says completed (failure)',
  });

  expect(await reap()).toEqual(counts);
  expect(counts).toMatchObject({
    candidates: 8,
    github_calls: 10,
    left: 2,
    stale: 2,
    unverified: 2,
  });
  expect(await states(fresh, ...jobs)).toEqual([
    'queued webhook',
    'completed failure reaper',
    'running reaper',
    'queued webhook',
    'completed stale backstop',
    'waiting reaper',
    'completed reaper',
    'queued webhook',
    'completed stale backstop',
  ]);
  expect(await reap()).toEqual({});
});

it('ends an old job with no credentials or no repository, until a real event replaces that', async () => {
  const { db, add, reap, states } = await setUp({ credentials: false });
  const [finished, started] = [await add(25), await add(25)];
  await db.query(
    `INSERT INTO runner_jobs (id, enqueued_at) VALUES (1, now() - interval '25 hours')`,
  );
  expect(await reap()).toMatchObject({ stale: 3 });
  await hearOf(db, finished, { status: 'completed', conclusion: 'success' });
  await hearOf(db, started, { status: 'in_progress' });
  await hearOf(db, [finished, started], { status: 'queued' });
  expect(await states(finished, started)).toEqual(['completed success webhook', 'running webhook']);
  expect(await jobRow(db, started)).toMatchObject({ conclusion: null, completed_at: null });
});

it('lets a webhook that lands during the look-up win', async () => {
  const { github, db, add, reap, states } = await setUp();
  const job = await add(25);
  github.addFault({ during: () => hearOf(db, job, { status: 'in_progress' }) });
  expect(await reap()).toMatchObject({ overtaken: 1 });
  expect(await states(job)).toEqual(['running webhook']);
});

it('does not take a look-up that was put off for a failed one', async () => {
  const { github, db, add, reap } = await setUp({ own: { concurrency: 1 } });
  const jobs = [await add(25), await add(25), await add(25)];
  github.usageOf('token 1').used = 2500;
  expect(await reap()).toMatchObject({ github_calls: 1, stale: 1, deferred: 2 });
  expect(await jobRow(db, jobs[2])).toMatchObject({ status: 'queued', check_count: 0 });
});

it('lists a 256-job matrix in 3 calls, and adds the jobs that it never heard of', async () => {
  const { github, db, api, reap, states } = await setUp({ own: { batchSize: 10 } });
  const run = github.addRun(api);
  const matrix = Array.from({ length: 256 }, (_, n) =>
    github.addJob(run, { created_at: hoursAgo(2), conclusion: n < 255 ? 'success' : null }),
  );
  await hearOf(db, matrix.slice(0, 254), { status: 'queued', conclusion: null });
  expect(await reap()).toMatchObject({
    candidates: 254,
    completed: 254,
    added: 2,
    github_calls: 3,
  });
  expect(await states(matrix[255])).toEqual(['queued reaper']);
});

it('ends no job on the word of a list that failed', async () => {
  const { github, db, api, reap, states } = await setUp();
  const run = github.addRun(api);
  const jobs = [25, 2].map((hours) =>
    github.addJob(run, { created_at: hoursAgo(hours), status: 'in_progress' }),
  );
  await hearOf(db, jobs, { status: 'queued' });
  github.addFault({ path: /runs\/\d+\/jobs/, status: 502 });
  await reap();
  expect(await states(...jobs)).toEqual(['running reaper', 'queued webhook']);
});

it('asks at once about a job that may be behind a gate, and starts its 24 h at the approval', async () => {
  const { db, add, reap, claim } = await setUp();
  const job = await add(0, { status: 'waiting' });
  await hearOf(db, job);
  await reap();
  expect(await claim()).toBeUndefined();

  const old = await add(100, { status: 'waiting' }, {});
  await reap();
  const { enqueued_at } = await jobRow(db, old);
  await hearOf(db, [
    Object.assign(job, { status: 'queued' }),
    Object.assign(old, { status: 'queued' }),
  ]);
  expect(await reap()).toMatchObject({ left: 2 });
  expect(await jobRow(db, old)).toMatchObject({ status: 'queued', enqueued_at });
  expect(await jobHistory(db, job)).toEqual(['queued webhook', 'waiting reaper', 'queued webhook']);
});

it('requeues a running job after two look-ups, unless it was claimed anew between them', async () => {
  const { db, add, reap, claim } = await setUp({
    jobs: { runningLookAfter: '0s', secondLookAfter: '0s' },
  });
  const job = await add(0.5);
  const first = await claim();
  await startJob(db, first.id, first.claimToken);
  expect(await reap('orphaned-runners')).toMatchObject({ second_look: 1 });
  await releaseJob(db, first.id, first.claimToken);
  const second = await claim();
  await startJob(db, second.id, second.claimToken);
  expect(await reap('orphaned-runners')).toMatchObject({ second_look: 1 });
  expect(await reap('orphaned-runners')).toMatchObject({ requeued: 1 });
  expect(await jobRow(db, job)).toMatchObject({ status: 'queued', claim_token: null });

  await hearOf(db, job, { status: 'in_progress' });
  expect((await jobHistory(db, job)).slice(-2)).toEqual(['queued reaper', 'running webhook']);
});

it('frees a stale claim with no call, and leaves a job that keeps coming back for its reaper', async () => {
  const { github, steps, db, add, reap, claim, states } = await setUp();
  const [old, young] = [await add(25), await add(2)];
  await claim();
  await claim();
  const free = (dryRun) => steps.run({ name: 'stale-claims', dryRun }).call('requeueStaleClaims');
  expect(await free()).toEqual({ candidates: 0, requeued: 0 });
  await db.query(`UPDATE runner_jobs SET claimed_at = now() - interval '301 seconds'`);
  await free(true);
  expect([await free(), github.requests]).toEqual([{ candidates: 2, requeued: 2 }, []]);

  expect((await claim()).id).toBe(String(young.id));
  await reap();
  expect(await states(old)).toEqual(['completed stale backstop']);
});

it('goes on after a crash, and counts what the first attempt did', async () => {
  const { github, steps, add } = await setUp({ own: { batchSize: 2, concurrency: 1 } });
  for (let n = 0; n < 5; n++) await add(2, { conclusion: 'success' });
  const controller = new AbortController();
  const run = steps.run({ signal: controller.signal });
  github.addFault({ after: 3, times: 1, during: () => controller.abort(new Error('killed')) });
  await expect(run.call('reapJobs')).rejects.toThrow('killed');
  expect((await run.retry('reapJobs')).counts).toMatchObject({
    candidates: 5,
    completed: 5,
    github_calls: 6,
  });
});

it('selects exactly the jobs whose next action, as the API shows it, has come', async () => {
  const { steps, db } = await setUp();
  await db.query(`
    INSERT INTO runner_jobs (id, status, enqueued_at, started_at, running_at, claimed_at, approved_at, maybe_waiting, next_check_at)
    SELECT row_number() OVER (), status, now() - a, now() - b, now() - c, now() - c, now() - b, doubt, now() + next
    FROM unnest('{queued,waiting,claimed,running,completed}'::text[]) status, unnest('{1 min,2 hours}'::interval[]) a,
      unnest('{NULL,1 min,2 hours}'::interval[]) b, unnest('{NULL,1 min,2 hours}'::interval[]) c,
      unnest('{true,false}'::bool[]) doubt, unnest('{NULL,-1 min,1 min}'::interval[]) next`);
  const [policy, now] = [steps.config.settings.jobs, new Date()];
  const all = await db.query(`SELECT ${JOB} FROM runner_jobs j ORDER BY id`);
  for (const [kind, worker] of [
    ['queued', 'stale-queued-jobs'],
    ['claimed', 'stale-claims'],
    ['running', 'orphaned-runners'],
  ]) {
    const expected = all.filter(
      (job) => nextAction(job, policy)?.worker === worker && nextAction(job, policy).at <= now,
    );
    const { items } = await selectDueJobs(db, { kind, policy, now }, { limit: 1000 });
    expect(new Set(items.map(({ id }) => id))).toEqual(new Set(expected.map(({ id }) => id)));
    expect(items.length).toBeGreaterThan(10);
  }
});

it('ends no job at its backstop while GitHub refuses our credentials, and fails the run', async () => {
  const { github, steps, add, states } = await setUp();
  const job = await add(30, { status: 'in_progress' });
  github.addFault({ status: 401 });
  expect(await steps.call('reapJobs')).toMatchObject({
    counts: { deferred: 1 },
    failure: { message: expect.stringContaining('401') },
  });
  expect(await states(job)).toEqual(['queued webhook']);
});

it('asks about a pending job at once, and frees it for a claim only when GitHub says queued', async () => {
  const { db, add, reap, claim } = await setUp();
  const job = await add(0, { status: 'pending' }, {});
  expect([await reap(), await claim()]).toMatchObject([{ left: 1 }, undefined]);
  job.status = 'queued';
  await db.query('UPDATE runner_jobs SET next_check_at = NULL');
  expect(await reap()).toMatchObject({ approved: 1 });
  await hearOf(db, job, { status: 'pending', name: 'late' });
  expect(await claim()).toMatchObject({ id: String(job.id) });
});
