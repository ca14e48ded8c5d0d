import { expect, test } from 'vitest';
import { checkRunBody, pullRequestBody } from '../../../src/dev/github/bodies.js';
import { timestamp } from '../../../src/dev/github/state.js';
import { resultsOf, withOne } from '../../support/named-bots.js';
import { delivery } from '../../support/payloads.js';

const [FAILED, PASSED, SKIPPED] = ['failure', 'success', 'skipped'].map((result) => [
  'test',
  result,
]);
const app = { id: 5, slug: 'coverage' };

test('two jobs of one name both stand, until a later attempt has both', async () => {
  const { pull, attempt, look } = await withOne();
  const run = await attempt(pull, [FAILED, PASSED]);
  expect(await look()).toMatchObject({
    complete: true,
    checks: [{ passed: false }, { passed: true }],
  });
  await attempt(pull, [PASSED], { rerunOf: run });
  expect(resultsOf(await look())).toContain('test failure');
  await attempt(pull, [PASSED, PASSED], { rerunOf: run });
  expect(resultsOf(await look())).toEqual(['test success', 'test success']);
});

test('a later run replaces a cancelled one, also once cleanup has deleted it, and a skipped one does not', async () => {
  const { pull, attempt, look, db } = await withOne();
  await attempt(pull, [['test', 'cancelled']]);
  await attempt(pull, [SKIPPED]);
  await attempt(pull, [PASSED], { event: 'pull_request' });
  await attempt(pull, [PASSED], { workflow_id: 2 });
  expect(resultsOf(await look())).toContain('test cancelled');
  await attempt(pull, [PASSED]);
  await db.query('DELETE FROM github_workflow_runs');
  expect(resultsOf(await look())).toEqual(Array(3).fill('test success'));
});

test.each([[['workflow_job']], [['workflow_run', 'workflow_job']]])(
  'without the events %j a failure stands as a gap, and refresh settles it',
  async (dropped) => {
    const { pull, attempt, look } = await withOne();
    await attempt(pull, [PASSED], { dropped, rerunOf: await attempt(pull, [FAILED], { dropped }) });
    const doubted = await look();
    expect([doubted.complete, resultsOf(doubted)]).toEqual([
      false,
      ['test failure', 'test success'],
    ]);
    for (const refresh of [true, false])
      expect(await look({ refresh })).toMatchObject({ complete: true, checks: [{ passed: true }] });
  },
);

test('a check that was started again has no conclusion', async () => {
  const { pull, check, send, look } = await withOne();
  const run = await check(pull, { app, conclusion: 'success' });
  await send('check_run', pull.repository, {
    check_run: checkRunBody(Object.assign(run, { status: 'in_progress' })),
  });
  for (const refresh of [false, true])
    expect((await look({ refresh })).checks).toMatchObject([
      { status: 'in_progress', conclusion: null, passed: false },
    ]);
});

test("whatever the digests say, GitHub's answer wins, and a late event does not undo it", async () => {
  const { pull, check, status, review, send, look } = await withOne();
  const runs = [];
  for (let n = 0; n < 12; n++)
    runs.push(
      await check(pull, { app, name: `check ${n}`, conclusion: n % 2 ? 'failure' : 'success' }),
    );
  await status(pull);
  await review(pull, { action: 'dismissed' });
  const late = checkRunBody(runs[0]);
  for (const run of runs) run.conclusion = run.conclusion === 'failure' ? 'success' : 'failure';
  pull.repository.statuses[0].state = 'failure';
  const fresh = await look({ refresh: true });
  expect(resultsOf(fresh).sort()).toEqual(
    [...runs.map((it) => `${it.name} ${it.conclusion}`), 'ci failure'].sort(),
  );
  expect(fresh.reviews).toMatchObject([{ state: 'approved' }]);
  await send('check_run', pull.repository, { check_run: late });
  expect(resultsOf(await look())).toContain('check 0 failure');
});

test('a check that GitHub no longer lists is dropped, unless its event has only just come', async () => {
  const { pull, check, look, db } = await withOne();
  await check(pull, { conclusion: 'failure' });
  pull.repository.checkRuns.length = 0;
  expect(resultsOf(await look({ refresh: true }))).toEqual(['test failure']);
  await db.query(`UPDATE github_check_runs SET updated_at = now() - interval '1 min'`);
  expect(resultsOf(await look({ refresh: true }))).toEqual([]);
});

/** In each order, as two batches and as one. */
const WAYS = [
  [false, false],
  [true, false],
  [false, true],
  [true, true],
];

async function applyBoth({ apply, pull }, event, bodies, isReversed, isOneBatch) {
  const repository = pullRequestBody(pull).base.repo;
  const both = bodies.map((body) => delivery(event, { [event]: body, repository }));
  if (isReversed) both.reverse();
  for (const batch of isOneBatch ? [both] : both.map((one) => [one])) await apply(...batch);
}

test.each(WAYS)(
  'two results of one check with the same times are a gap, and the failure stands (%s, %s)',
  async (...way) => {
    const bots = await withOne();
    const run = bots.github.addCheckRun(bots.pull, { app, conclusion: 'success' });
    await applyBoth(
      bots,
      'check_run',
      [run, { ...run, conclusion: 'failure' }].map(checkRunBody),
      ...way,
    );
    expect(await bots.look()).toMatchObject({
      complete: false,
      checks: [{ conclusion: 'failure' }],
    });
    await bots.look({ refresh: true });
    expect(await bots.look()).toMatchObject({
      complete: true,
      checks: [{ conclusion: 'success' }],
    });
  },
);

test.each(WAYS)(
  'a push and a label swap in one second are a gap until a later event (%s, %s)',
  async (...way) => {
    const bots = await withOne({}, { labels: ['ready'] });
    const { pull, later, look, change } = bots;
    const pushed = pullRequestBody(
      Object.assign(pull, { head: { ref: 'b', sha: 'new' }, updated_at: later() }),
    );
    const swapped = pullRequestBody(Object.assign(pull, { labels: ['hold'] }));
    await applyBoth(bots, 'pull_request', [pushed, swapped], ...way);
    expect((await look()).complete).toBe(false);
    await change(pull);
    expect(await look()).toMatchObject({ complete: true, pullRequest: { labels: ['hold'] } });
  },
);

test('two events of one second that agree are no gap, but one whose action contradicts its state is', async () => {
  const bots = await withOne({}, { labels: ['a', 'b'] });
  const { pull, look, change } = bots;
  await applyBoth(
    bots,
    'pull_request',
    [pull, { ...pull, labels: ['b', 'a'] }].map(pullRequestBody),
    false,
    false,
  );
  expect((await look()).complete).toBe(true);
  await change(pull, {}, 'closed');
  expect((await look()).complete).toBe(false);
});

test('in a new repository, a head with no checks is a gap until GitHub is asked, or a check comes, or a day passes', async () => {
  const { pull, check, change, look, db } = await withOne({}, { isNew: true });
  await check(pull, { conclusion: 'failure', dropped: true });
  expect(await look()).toMatchObject({ complete: false, checks: [] });
  expect(resultsOf(await look({ refresh: true }))).toEqual(['test failure']);
  const ends = [
    () => look({ refresh: true }),
    () => check(pull),
    () => db.query(`UPDATE github_repositories SET first_seen_at = now() - interval '1 day'`),
  ];
  for (const [index, end] of ends.entries()) {
    await change(pull, { head: { ref: 'b', sha: `commit ${index}` } }, 'synchronize');
    expect((await look()).complete).toBe(false);
    await end();
    expect((await look()).complete).toBe(true);
  }
});

test('a refresh during which the head moves is not complete', async () => {
  const { pull, github, change, look } = await withOne();
  const pushed = { head: { ref: 'b', sha: 'new' }, updated_at: timestamp() };
  github.addFault({
    path: /reviews$/,
    times: 1,
    during: () => change(pull, pushed, 'synchronize'),
  });
  expect(await look({ refresh: true })).toMatchObject({
    complete: false,
    pullRequest: { headSha: 'new' },
  });
});
