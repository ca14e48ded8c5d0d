import { expect, it } from 'vitest';
import { eventSnapshots } from '../../../src/core/state/snapshots/event.js';
import { workflowRunSnapshot } from '../../../src/core/state/snapshots/workflow-run.js';
import { upsertWorkflowRuns } from '../../../src/core/state/tables/workflow-runs.js';
import { writeSnapshots } from '../../../src/core/state/write.js';
import { eventEnvelope, issueBody, pullRequestBody } from '../../../src/dev/github/bodies.js';
import { commitSha, timestamp } from '../../../src/dev/github/state.js';
import { rerunVerdict } from '../../../src/features/workflow-runs/rules/rerun.js';
import { listVerdicts } from '../../../src/runtime/runs/verdicts.js';
import { startGitHub } from '../../support/github.js';
import { openSteps } from '../../support/steps.js';
import { createSystem } from '../../support/system.js';
import { waitFor } from '../../support/wait.js';

/** Stores a run as its webhook would have, 11 minutes ago. */
async function know(db, run, overrides = {}) {
  const [owner, name] = run.repository.fullName.split('/');
  await db.query(
    'INSERT INTO github_repositories (id, owner, name) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING',
    [run.repository.id, owner, name],
  );
  await upsertWorkflowRuns(db, [
    workflowRunSnapshot({ ...run, ...overrides }, String(run.repository.id)),
  ]);
  await db.query(
    `UPDATE github_workflow_runs SET updated_at = now() - interval '11 minutes' WHERE id = $1`,
    [String(run.id)],
  );
  return run;
}

async function setUp(maintenance = {}, destinations = []) {
  const github = await startGitHub();
  const steps = await openSteps('maintenance', {
    env: { ...github.env, BOT_SECRET: 'the bot secret' },
    settings: { workers: { maintenance }, destinations },
  });
  const api = github.addRepository('acme/api');
  return {
    github,
    steps,
    api,
    add: (given, overrides, repository = api) =>
      know(steps.db, github.addRun(repository, given), overrides),
    row: async ({ id }) =>
      (await steps.db.query('SELECT * FROM github_workflow_runs WHERE id = $1', [String(id)]))[0],
    posts: () => github.requests.filter(({ method }) => method === 'POST').map(({ path }) => path),
  };
}
const UNFINISHED = { status: 'in_progress', conclusion: null };

it('records what GitHub says of quiet runs, and backs off from those it cannot resolve', async () => {
  const { github, steps, api, add, row } = await setUp({ batchSize: 2 });
  const finished = await add({ id: '9007199254740993', conclusion: 'failure' }, UNFINISHED);
  const requeued = await add({ status: 'queued' }, UNFINISHED);
  const deleted = await add({});
  api.runs.delete(String(deleted.id));
  const hidden = await add({}, {}, github.addRepository('acme/secret', { accessible: false }));
  await steps.db.query(
    `INSERT INTO github_workflow_runs (id, status, updated_at) VALUES (1, 'queued', now() - interval '9 minutes'), (2, 'queued', '2020-01-01')`,
  );

  const dry = steps.run({ dryRun: true });
  await dry.call('checkQuietRuns');
  expect(await listVerdicts(steps.db, dry.runId)).toContainEqual({
    subject: 'run 9007199254740993',
    verdict: 'failure',
    detail: null,
  });

  expect(await steps.call('checkQuietRuns')).toMatchObject({
    counts: { answered: 3, corrected: 3, failed: 2 },
    failure: null,
  });
  expect(await Promise.all([finished, requeued, deleted, hidden].map(row))).toMatchObject([
    { status: 'completed', conclusion: 'failure' },
    { status: 'queued' },
    { status: 'completed', conclusion: null },
    { status: 'queued', check_count: 1 },
  ]);
  expect((await steps.call('checkQuietRuns')).counts).toEqual({});
  await steps.db.query('UPDATE github_workflow_runs SET next_check_at = now()');
  await steps.call('checkQuietRuns');
  const { next_check_at, checked_at } = await row(hidden);
  expect(next_check_at - checked_at).toBe(20 * 60_000);
});

it('lets an event that lands during the look-up win', async () => {
  const { github, steps, add, row } = await setUp();
  const run = await add({ conclusion: 'cancelled' }, UNFINISHED);
  github.addFault({
    during: () => know(steps.db, run, { run_attempt: 2, status: 'queued', conclusion: null }),
  });
  await steps.call('checkQuietRuns');
  expect(await row(run)).toMatchObject({ run_attempt: 2, status: 'queued' });
});

it('spends no attempt on a rate limit, and reports a GitHub that never answers', async () => {
  const { github, steps, add, row } = await setUp();
  const first = await add({});
  github.addFault({ status: 503, times: 1 });
  expect((await steps.call('checkQuietRuns')).failure).toMatchObject({ errorClass: 'service' });
  const second = await add({});
  github.addFault({ status: 429 });
  expect(await steps.call('checkQuietRuns')).toMatchObject({
    counts: { deferred: 1 },
    failure: null,
  });
  expect([(await row(first)).check_count, (await row(second)).check_count]).toEqual([1, 0]);
});

it('only reports what it would re-request, until the setting is on', async () => {
  const { steps, add, posts } = await setUp();
  await add({ conclusion: 'cancelled' });
  expect((await steps.call('rerequestCancelledRuns')).counts).toEqual({
    eligible: 1,
    github_calls: 3,
  });
  expect((await steps.call('rerequestCancelledRuns')).counts).toEqual({ eligible: 1 });
  expect(posts()).toEqual([]);
});

it('counts and publishes a repair event for a cancelled run that someone has since run again', async () => {
  const bot = { name: 'bot', url: 'http://127.0.0.1', secretEnv: 'BOT_SECRET' };
  const { steps, add, row } = await setUp({}, [{ ...bot, events: ['hookwarden'] }]);
  const run = await add(
    { run_attempt: 2, ...UNFINISHED },
    { run_attempt: 1, status: 'completed', conclusion: 'cancelled' },
  );
  expect((await steps.call('rerequestCancelledRuns')).counts).toMatchObject({ corrected: 1 });
  expect(await row(run)).toMatchObject({ run_attempt: 2, status: 'in_progress' });
  const published = await steps.db.query(
    `SELECT body FROM github_deliveries WHERE source = 'repair'`,
  );
  expect(published.map(({ body }) => JSON.parse(body))).toMatchObject([
    { action: 'run_corrected', workflow_run: { run_attempt: 2 } },
  ]);
});

it('re-requests the newest run on the head once, and never one that it cancelled', async () => {
  const { github, steps, api, add, posts } = await setUp({ rerunCancelled: true });
  await add({ id: 1, conclusion: 'cancelled', head_sha: commitSha('A') });
  const second = await add({ id: 2, conclusion: 'cancelled' });
  await add({ id: 3, conclusion: 'cancelled', head_branch: 'deleted' });
  await add({
    id: 4,
    conclusion: 'cancelled',
    workflow_id: 2,
    head_repository: github.addRepository('fork/api'),
  });
  await add(
    {
      id: 5,
      conclusion: 'cancelled',
      workflow_id: 3,
      created_at: timestamp(Date.now() - 31 * 86_400_000),
    },
    { created_at: null },
  );
  await steps.run({ dryRun: true }).call('rerequestCancelledRuns');
  expect(posts()).toEqual([]);

  await Promise.all([steps.call('rerequestCancelledRuns'), steps.call('rerequestCancelledRuns')]);
  expect(posts()).toEqual(['/repos/acme/api/actions/runs/2/rerun']);
  await know(
    steps.db,
    Object.assign(api.runs.get('2'), { status: 'completed', conclusion: 'cancelled' }),
  );
  await steps.call('rerequestCancelledRuns');
  expect([second.run_attempt, posts().length]).toEqual([2, 1]);
});

it('does not repeat a re-request whose answer was lost, but does one that a rate limit turned away', async () => {
  const { github, steps, add, posts } = await setUp({ rerunCancelled: true });
  const run = await add({ conclusion: 'cancelled' });
  github.addFault({ method: 'POST', status: 429, headers: { 'retry-after': '1' }, times: 1 });
  github.addFault({ method: 'POST', connection: 'drop' });
  await waitFor(async () => (await steps.call('rerequestCancelledRuns')).counts.failed);
  Object.assign(run, { run_attempt: 1, status: 'completed', conclusion: 'cancelled' });
  await steps.call('rerequestCancelledRuns');
  expect(posts()).toHaveLength(2);
});

const run = {
  id: '5',
  run_attempt: 1,
  status: 'completed',
  conclusion: 'cancelled',
  head_sha: 'a',
  github_created_at: '2026-01-01T00:00:00.000Z',
};

it.each([
  ['eligible', {}],
  ['not_cancelled', { run: { ...run, conclusion: 'success' } }],
  ['not_cancelled', { run: { ...run, run_attempt: 2 } }],
  ['too_old', { run: { ...run, github_created_at: '2025-12-31T23:59:59.000Z' } }],
  ['from_fork', { fromFork: true }],
  ['superseded', { siblings: [{ ...run, id: '10' }, run] }],
  ['branch_moved', { branchHead: 'b' }],
  ['unverified', { siblings: [] }],
  ['unverified', { siblings: undefined }],
  ['unverified', { branchHead: undefined }],
])('says %s given %j', (verdict, facts) => {
  const expected = { attempt: 1, maxAgeMs: 1000, nowMs: Date.parse(run.github_created_at) };
  expect(
    rerunVerdict(
      { run, fromFork: false, siblings: [run, { ...run, id: '4' }], branchHead: 'a', ...facts },
      expected,
    ),
  ).toBe(verdict);
});

it('prints its verdicts in a dry run, and stops in the middle of a look-up', async () => {
  const github = await startGitHub();
  const system = await createSystem({
    env: github.env,
    loops: [],
    settings: { github: { timeout: '1h' } },
  });
  await know(
    system.db,
    github.addRun(github.addRepository('acme/api'), { id: 1, conclusion: 'success' }),
    UNFINISHED,
  );
  await system.start('worker');
  expect((await system.cli('run', 'maintenance', '--dry-run')).json()).toMatchObject({
    event: 'maintenance',
    conclusions_checked: 1,
    rerequested: 0,
    verdicts: [{ subject: 'run 1', verdict: 'success' }],
  });

  github.addFault({ connection: 'hang' });
  await system.sdk.start('maintenance');
  await waitFor(() => github.requests.length === 2);
  await system.sdk.stop('maintenance');
  await system.loop('maintenance', { state: 'stopped' });
  expect((await system.runs('maintenance')).at(-1).outcome).toBe('stopped');
});

it.each([
  ['one that only our table has', { fork: false, listed: false }, 0],
  ["a fork's in GitHub's list", { fork: true, listed: true }, 1],
  ["a fork's that only our table has", { fork: true, listed: false }, 1],
])('a newer run, %s (%j), leaves %d re-requests', async (_name, { fork, listed }, count) => {
  const { github, steps, api, add, posts } = await setUp({ rerunCancelled: true });
  await add({ id: 1, conclusion: 'cancelled' });
  await add({ id: 2, ...(fork && { head_repository: github.addRepository('fork/api') }) });
  if (!listed) api.runs.delete('2');
  await steps.call('rerequestCancelledRuns');
  expect(posts()).toHaveLength(count);
});

it.each([
  ['closed', 'open', 'closed'],
  ['reopened', 'closed', 'open'],
  ['closed', 'open', 'open'],
])('asks once about what was %s with the state %s, and records %s', async (action, state, real) => {
  const { github, steps, api } = await setUp();
  const subjects = {
    pull_request: { pull_request: pullRequestBody(github.addPullRequest(api, { state: real })) },
    issues: { issue: issueBody(github.addIssue(api, { state: real })) },
  };
  const events = Object.entries(subjects).map(([event, subject]) => {
    Object.values(subject)[0].state = state;
    return eventSnapshots(event, { action, ...subject, ...eventEnvelope(api) }, new Date());
  });
  await steps.db.transaction((sql) => writeSnapshots(sql, events));
  await steps.db.query(`UPDATE github_issues SET updated_at = now() - interval '1 s'`);
  await steps.run({ dryRun: true }).call('settleConflicts');
  expect((await steps.call('settleConflicts')).counts).toMatchObject({ answered: 2 });
  expect(
    await steps.db.query(
      'SELECT state FROM github_pull_requests UNION SELECT state FROM github_issues',
    ),
  ).toEqual([{ state: real }]);
  expect((await steps.call('settleConflicts')).counts).toEqual({});
});
