import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { eventSnapshots } from '../../../src/core/state/snapshots/event.js';
import { writeSnapshots } from '../../../src/core/state/write.js';
import { jobBody, pullRequestBody, runBody } from '../../../src/dev/github/bodies.js';
import { timestamp } from '../../../src/dev/github/state.js';
import { advanceBackfill } from '../../../src/features/backfill/advance.js';
import { listChanges, summarizeBackfill } from '../../../src/features/backfill/store/findings.js';
import { HOUR, SECOND } from '../../../src/platform/duration.js';
import { startGitHub } from '../../support/github.js';
import { openSteps } from '../../support/steps.js';

const START_MS = Date.now() - HOUR;
const at = (seconds) => timestamp(START_MS + seconds * SECOND);

async function openBackfill({ asApp = false, repositories = ['acme/api'] } = {}) {
  const github = await startGitHub();
  const api = github.addRepository('acme/api', { id: 100 });
  const settings = { repositories, backoff: { service: { initial: '1ms' } } };
  const services = await openSteps('hooks', { env: asApp ? github.appEnv : github.env, settings });
  const { db } = services;
  function begin(options = {}) {
    const backfill = { id: randomUUID(), repository: null, dryRun: false, ...options };
    const advance = (signal = new AbortController().signal) =>
      advanceBackfill(services, backfill, signal);
    const summarize = () => summarizeBackfill(db, backfill.id);
    async function finish() {
      while (!(await advance()).done);
      return { ...(await summarize()), changes: await listChanges(db, backfill.id) };
    }
    return { advance, summarize, finish };
  }
  return {
    github,
    api,
    db,
    begin,
    run: (options) => begin(options).finish(),
    /** As the webhook would have it. */
    deliver: (event, body) =>
      db.transaction((sql) =>
        writeSnapshots(sql, [
          eventSnapshots(event, { [event]: body, repository: { id: 100 } }, new Date()),
        ]),
      ),
    column: async (table, expression) =>
      (await db.query(`SELECT ${expression} AS it FROM ${table} ORDER BY id`)).map(({ it }) => it),
  };
}

test('a dry run lists what a backfill then loads, and a second finds nothing to do', async () => {
  const { github, api, run, column } = await openBackfill();
  github.addPullRequest(api);
  github.addPullRequest(api, { state: 'closed' });
  const going = github.addRun(api, { id: '9007199254740993', status: 'in_progress' });
  github.addJob(going, { id: 1 });
  github.addJob(going, { id: 2, status: 'waiting' });
  github.addJob(going, { conclusion: 'success' });
  github.addRun(api, { conclusion: 'failure' });

  expect((await run({ dryRun: true })).changes.map(({ subject }) => subject)).toEqual([
    'acme/api job 1',
    'acme/api job 2',
    'acme/api#1',
    'acme/api run 9007199254740993',
  ]);
  for (const table of [
    'github_repositories',
    'github_pull_requests',
    'github_workflow_runs',
    'runner_jobs',
  ])
    expect(await column(table, 'id')).toEqual([]);
  expect(await run()).toMatchObject({
    progress: 1,
    pullRequests: { added: 1 },
    workflowRuns: { added: 1 },
    jobs: { added: 2 },
  });
  expect(await column('github_pull_requests', `repository || processing_state`)).toEqual([
    'acme/apiNEW',
  ]);
  expect(await column('runner_jobs', 'status')).toEqual(['queued', 'waiting']);
  expect(await run()).toMatchObject({ changes: [], problems: [], jobs: { unchanged: 2 } });
});

test('only a pull request that has changed goes back to the bot, and only a push resets its retries', async () => {
  const { github, api, db, run, deliver, column } = await openBackfill();
  const all = [1, 2, 3, 4, 5].map((id) => github.addPullRequest(api, { id, updated_at: at(0) }));
  for (const it of all) await deliver('pull_request', pullRequestBody(it));
  github.addPullRequest(api, { id: 6, title: 'By hand' });
  await db.query(
    `INSERT INTO github_pull_requests (id, repository, number, title) VALUES (6, 'acme/api', 6, 'By hand')`,
  );
  await db.query(
    `UPDATE github_pull_requests SET processing_state = 'PROCESSED', idle_retry_count = 2`,
  );
  const [commented, pushed, merged, relabelled, hidden] = all;
  commented.updated_at = at(9);
  Object.assign(pushed, { updated_at: at(9), head: { ref: 'x', sha: 'new' } });
  Object.assign(merged, { state: 'closed', merged_at: at(0) });
  Object.assign(relabelled, { updated_at: at(9), labels: ['bug'] });
  api.pullRequests.delete(hidden.number);

  expect(await run()).toMatchObject({
    pullRequests: { added: 0, updated: 2, closed: 1, unchanged: 2 },
    problems: [{ subject: 'acme/api', reason: expect.stringContaining('/pulls/5') }],
  });
  expect(
    await column(
      'github_pull_requests',
      `concat_ws(' ', state, processing_state, idle_retry_count)`,
    ),
  ).toEqual([
    'open PROCESSED 2',
    'open UPDATED 0',
    'closed UPDATED 2',
    'open UPDATED 2',
    'open PROCESSED 2',
    'open PROCESSED 2',
  ]);
});

test('runs and jobs that ended without a webhook are corrected, and a run that cleanup deleted stays deleted', async () => {
  const { github, api, db, run, deliver, column } = await openBackfill();
  const [ended, vanished] = [1, 2].map((id) => github.addRun(api, { id, created_at: at(0) }));
  const job = github.addJob(ended);
  for (const it of [ended, vanished]) await deliver('workflow_run', runBody(it));
  await deliver('workflow_job', jobBody(job));
  for (const it of [ended, job]) Object.assign(it, { status: 'completed', conclusion: 'failure' });
  api.runs.delete('2');
  github.addRun(api, { id: 3 });
  github.addRun(api, { id: 4, run_attempt: 2 });
  await db.query('INSERT INTO github_deleted_runs (id, run_attempt) VALUES (3, 1), (4, 1)');

  expect(await run()).toMatchObject({ workflowRuns: { added: 1, closed: 2 }, jobs: { closed: 1 } });
  expect(await column('github_workflow_runs', `concat_ws(' ', id, status, conclusion)`)).toEqual([
    '1 completed failure',
    '2 completed',
    '4 queued',
  ]);
  expect(await column('runner_jobs', 'conclusion')).toEqual(['failure']);
});

test('an event that comes while GitHub is answering wins', async () => {
  const { github, api, run, deliver, column } = await openBackfill();
  const pullRequest = github.addPullRequest(api, { updated_at: at(0) });
  const job = github.addJob(github.addRun(api, { created_at: at(0) }));
  const during = (path, subject, change, event, body) =>
    github.addFault({
      path,
      times: 1,
      during: () => deliver(event, body(Object.assign(subject, change))),
    });
  during(/pulls$/, pullRequest, { state: 'closed' }, 'pull_request', pullRequestBody);
  during(/jobs$/, job, { status: 'waiting' }, 'workflow_job', jobBody);
  await run();
  expect(await column('github_pull_requests', `state || processing_state`)).toEqual(['closedNEW']);
  expect(await column('runner_jobs', 'status')).toEqual(['waiting']);
});

test('it goes on from the page where it was cut off, and skips none when the list shifts', async () => {
  const { github, api, begin, column } = await openBackfill();
  const [first] = Array.from({ length: 250 }, () =>
    github.addPullRequest(api, { created_at: at(0) }),
  );
  const crash = new AbortController();
  github.addFault({ path: /pulls$/, after: 2, times: 1, during: () => crash.abort() });
  const backfill = begin();
  await expect(backfill.advance(crash.signal)).rejects.toThrow();
  first.state = 'closed';
  expect((await backfill.finish()).pullRequests.added).toBe(250);
  expect(new Set(await column('github_pull_requests', 'processing_state'))).toEqual(
    new Set(['NEW']),
  );
  const pages = github.requests
    .filter(({ path }) => path.endsWith('/pulls'))
    .map(({ query }) => query.page);
  expect(pages).toEqual([undefined, '3', '2', '2', '1']);
});

test('it finds runs past the cap of 1,000', async () => {
  const { github, api, run } = await openBackfill();
  for (let index = 0; index < 1150; index++) github.addRun(api, { created_at: at(index >> 7) });
  // Their jobs would take minutes under the pacing.
  github.addFault({ path: /jobs$/, status: 403 });
  expect((await run()).workflowRuns.added).toBe(1150);
});

test("an App's installations are covered, and none that is limited or broken holds up another", async () => {
  const { github, api, db, begin, run, column } = await openBackfill({
    asApp: true,
    repositories: ['acme/typo'],
  });
  const limited = github.addRepository('other/limited', { installationId: 8 });
  const [broken, partly] = ['acme/broken', 'acme/partly'].map((name) => github.addRepository(name));
  for (const repository of [api, limited, broken, partly]) github.addPullRequest(repository);
  github.addRun(partly);
  github.addFault({ path: /broken/, status: 502 });
  github.addFault({ path: /partly\/pulls/, status: 403 });
  github.usageOf('installation 8').used = 3000;

  const backfill = begin();
  let advance;
  do advance = await backfill.advance();
  while (advance.waitMs < SECOND);
  expect(advance.reason).toMatch(/^other\/limited: .*installation 8 has only its reserve left/);
  expect(await backfill.summarize()).toMatchObject({
    repositories: { total: 5, done: 4, failed: 3 },
    workflowRuns: { added: 1 },
    problems: [
      { subject: 'acme/broken', reason: expect.stringContaining('502') },
      { subject: 'acme/partly', reason: expect.stringContaining('may read its pull requests') },
      { subject: 'acme/typo', reason: expect.stringContaining('404') },
    ],
  });
  expect(await column('github_pull_requests', 'repository')).toEqual(['acme/api']);
  expect(await db.query('SELECT installation_id FROM github_repositories WHERE id = 100')).toEqual([
    { installation_id: '7' },
  ]);
  expect((await run({ repository: 'acme/api' })).repositories).toEqual({
    total: 1,
    done: 1,
    failed: 0,
  });
});

test('with no repository to go through, it says so', async () => {
  await expect((await openBackfill({ repositories: [] })).run()).rejects.toThrow(
    'No repository is known',
  );
});

test('checks and reviews are asked for only once a named bot exists', async () => {
  const { github, api, db, run, column } = await openBackfill();
  const pull = github.addPullRequest(api);
  github.addCheckRun(pull, { name: 'lint' });
  github.addReview(pull);
  await run();
  expect(github.requests.filter(({ path }) => /check-runs|status|reviews/.test(path))).toEqual([]);
  await db.query(`INSERT INTO bots (name) VALUES ('merge')`);
  await run();
  expect(await column('github_check_runs', 'name')).toEqual(['lint']);
  expect(await column('github_reviews', 'state')).toEqual(['approved']);
  expect(await db.query('SELECT bot FROM bot_queue')).toEqual([{ bot: 'merge' }]);
});

test('open issues are loaded, and those that were closed or deleted meanwhile are corrected', async () => {
  const { github, api, db, run } = await openBackfill();
  const issues = Array.from({ length: 205 }, () => github.addIssue(api, { updated_at: at(0) }));
  github.addPullRequest(api);
  expect((await run({ dryRun: true })).issues.added).toBe(205);
  expect((await run()).issues.added).toBe(205);
  Object.assign(issues[0], { state: 'closed', updated_at: at(1) });
  Object.assign(issues[1], { assignees: ['ann'], updated_at: at(1) });
  api.issues.delete(issues[2].number);
  github.addFault({ path: '/repos/acme/api/issues/3', status: 410 });
  expect(await run()).toMatchObject({
    issues: { added: 0, updated: 1, closed: 2, unchanged: 202 },
    problems: [],
  });
  expect(
    await db.query(`SELECT FROM github_issues WHERE state = 'open' AND removed IS NULL`),
  ).toHaveLength(203);
});
