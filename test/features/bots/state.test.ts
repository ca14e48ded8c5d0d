import { expect, test } from 'vitest';
import { migrateBatch } from '../../../src/core/background-migrations/batch.js';
import { rereadDeliveries } from '../../../src/core/background-migrations/reread-deliveries.js';
import { checkRunBody, reviewBody } from '../../../src/dev/github/bodies.js';
import { timestamp } from '../../../src/dev/github/state.js';
import { oweMigration } from '../../support/background-migrations.js';
import {
  openBots,
  resultsOf as results,
  verdictsOf as verdicts,
  withOne,
} from '../../support/named-bots.js';

test('a claim has the pull request, and the checks of its head that nothing has replaced', async () => {
  const { pull, check, status, drain, open } = await withOne(
    {},
    { body: 'Why', requestedReviewers: ['hubot'] },
  );
  const app = { id: 5, slug: 'linter' };
  await check(pull, { id: 12, name: 'lint', conclusion: 'success', app });
  await check(pull, { id: 11, name: 'lint', conclusion: 'failure', app });
  await check(pull, { id: 13, name: 'test', conclusion: 'failure', suite: 1, app });
  await check(pull, { id: 14, name: 'test', conclusion: 'success', suite: 2, app });
  await check(pull, { name: 'old', head_sha: 'an earlier commit' });
  await status(pull, { id: 22, context: 'ci', state: 'error' });
  await status(pull, { id: 21, context: 'CI', state: 'pending' });
  await status(pull, { context: 'deploy', state: 'pending' });
  // The same commit, in a fork that has the App too.
  await check(await open('mona/api', { head: pull.head }), { name: 'theirs' });

  const claim = (await drain()).find(({ id }) => id === String(pull.id));
  expect(claim.pullRequest).toMatchObject({
    body: 'Why',
    requestedReviewers: ['hubot'],
    owner: 'acme',
    repo: 'api',
    installationId: '7',
    baseSha: pull.repository.branches.main,
  });
  expect(results(claim)).toEqual([
    'ci error',
    'deploy pending',
    'lint success',
    'test failure',
    'test success',
  ]);
  expect(claim.checks[2]).toMatchObject({ kind: 'check_run', app: 'linter', passed: true });
  expect(claim.complete).toBe(true);
});

test('a check run stays completed after a late event, unless its App starts it again', async () => {
  const { pull, check, send, drain } = await withOne();
  const run = await check(pull, { conclusion: 'failure' });
  const report = async (fields) => {
    await send('check_run', pull.repository, {
      check_run: checkRunBody({
        ...run,
        status: 'in_progress',
        conclusion: null,
        completed_at: null,
        ...fields,
      }),
    });
    return results((await drain())[0]);
  };
  expect(await report({})).toEqual(['test failure']);
  expect(await report({ started_at: timestamp(Date.now() + 5000) })).toEqual(['test in_progress']);
});

test("each reviewer's verdict stands until they give another, or it is dismissed", async () => {
  const { pull, review, send, drain } = await withOne();
  for (const [author, state] of [
    ['ann', 'approved'],
    ['ann', 'commented'],
    ['bob', 'approved'],
    ['bob', 'changes_requested'],
    ['cy', 'commented'],
  ])
    await review(pull, { author, state });
  const dismissed = await review(pull, { author: 'di', action: 'dismissed' });
  await send('pull_request_review', pull.repository, {
    action: 'submitted',
    review: reviewBody(dismissed),
    pull_request: { id: pull.id },
  });
  const [claim] = await drain();
  expect(verdicts(claim)).toEqual([
    'ann approved',
    'bob changes_requested',
    'cy commented',
    'di dismissed',
  ]);
  expect(claim.reviews[0].commitId).toBe(pull.head.sha);
});

test('refresh finds what dropped webhooks hid in five requests and one for each reviewer, and wakes only the other bots', async () => {
  const { pull, github, check, status, review, claim, act, register, drain, sdk } = await withOne(
    {},
    { action: 'edited' },
  );
  await register('other');
  await drain('other');
  const [held] = await claim();
  expect(held.complete).toBe(false);
  await check(pull, { conclusion: 'failure', dropped: true });
  await status(pull, { dropped: true });
  await review(pull, { state: 'changes_requested', dropped: true });
  Object.assign(pull, { draft: true, updated_at: timestamp() });

  const fresh = await act('refresh', held);
  expect(fresh).toMatchObject({ complete: true, pullRequest: { draft: true } });
  expect([results(fresh), verdicts(fresh)]).toEqual([
    ['ci success', 'test failure'],
    ['hubot changes_requested'],
  ]);
  expect(github.requests.filter(({ caller }) => caller !== 'app')).toHaveLength(6);
  await act('finish', held);
  expect(await claim()).toEqual([]);
  expect(await drain('other')).toMatchObject([{ complete: true, checks: fresh.checks }]);

  expect(
    (await sdk.checkRuns.list({ repository: 'acme/api', headSha: pull.head.sha })).items,
  ).toMatchObject([{ name: 'test' }]);
  expect((await sdk.commitStatuses.list({ context: 'CI' })).items).toMatchObject([
    { state: 'success' },
  ]);
  const [listed] = (await sdk.reviews.list({ pullRequestId: held.id })).items;
  expect(await sdk.reviews.get(listed.id)).toMatchObject({
    author: 'hubot',
    repository: 'acme/api',
  });
});

test('refresh reads every page, and an event that comes while it asks wins', async () => {
  const { pull, github, change, claim, act } = await withOne();
  for (let n = 0; n < 101; n++) github.addCheckRun(pull, { name: `shard ${n}` });
  const [held] = await claim();
  github.addFault({ path: /reviews$/, during: () => change(pull, { title: 'Meanwhile' }) });
  const fresh = await act('refresh', held);
  expect([fresh.checks.length, fresh.pullRequest.title]).toEqual([101, 'Meanwhile']);
});

test('refresh says why it cannot ask', async () => {
  const alone = await withOne({ credentials: 'none' });
  expect(await alone.act('refresh', (await alone.claim())[0])).toMatchObject({
    status: 422,
    detail: expect.stringContaining('GITHUB_APP_ID'),
  });
  const { github, act, claim } = await withOne();
  github.addFault({
    path: /check-runs$/,
    status: 403,
    message: 'Resource not accessible by integration',
  });
  expect(await act('refresh', (await claim())[0])).toMatchObject({
    status: 424,
    detail: expect.stringMatching(/not accessible.*doctor/),
  });
});

test('a missed delivery of its repository makes a pull request incomplete', async () => {
  const { db, pull, drain, elapse, sdk } = await withOne();
  await db.query(
    `INSERT INTO github_missed_deliveries (id, source, log_id, event, repository_id, delivered_at) VALUES ('g', 'app', 1, 'status', $1, now())`,
    [pull.repository.id],
  );
  expect(await drain()).toMatchObject([{ complete: false }]);
  await db.query(`UPDATE github_missed_deliveries SET state = 'recovered'`);
  await elapse('15 s');
  expect(await drain()).toMatchObject([{ complete: true }]);
  await db.query(`UPDATE github_missed_deliveries SET state = 'lost'`);
  await sdk.bots.wake('bot');
  expect(await drain()).toMatchObject([{ complete: false }]);
});

test('what 0.1.0 applied is read again, and leaves the unnamed queue alone', async () => {
  const { db, config, open, check, status, review, comment, register, drain, elapse, sdk } =
    await openBots();
  const pull = await open('acme/api', { body: 'Why' });
  await check(pull, { conclusion: 'success' });
  await status(pull);
  await review(pull);
  await comment(pull, { body: '/merge' });
  await db.query(`
    DELETE FROM github_check_runs; DELETE FROM github_commit_statuses; DELETE FROM github_reviews;
    UPDATE github_deliveries SET received_at = received_at - interval '10 min';
    UPDATE github_pull_requests SET body = NULL, complete_at = NULL, processing_state = 'PROCESSED',
      version = regexp_replace(version, '( [^ ]+){2}$', '')`);
  await oweMigration(db, 'reread-deliveries');
  await register();
  expect(await drain()).toMatchObject([{ complete: false, checks: [] }]);

  const reread = () => migrateBatch({ db, config }, rereadDeliveries);
  expect([await reread(), await reread()]).toEqual(['more', 'done']);
  await elapse('15 s');
  const [claim] = await drain();
  expect(claim).toMatchObject({ complete: true, pullRequest: { body: 'Why' }, events: [] });
  expect([results(claim), verdicts(claim)]).toEqual([
    ['ci success', 'test success'],
    ['hubot approved'],
  ]);
  expect(await sdk.pullRequests.claim()).toEqual([]);
});
