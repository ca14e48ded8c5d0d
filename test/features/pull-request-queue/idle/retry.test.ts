import { beforeAll, beforeEach, expect, test } from 'vitest';
import { paginate } from '../../../../src/index.js';
import { DAY } from '../../../../src/platform/duration.js';
import { listVerdicts } from '../../../../src/runtime/runs/verdicts.js';
import { idsOf, serveAdmin, setPullRequests } from '../../../support/bot.js';
import { openSteps } from '../../../support/steps.js';

const STEP = 'retryIdlePullRequests';
const [A, B, C] = ['a', 'b', 'c'].map((name, index) => ({
  repository: `acme/${name}`,
  repositoryId: index + 1,
  processing: 'PROCESSED',
}));
const [a1, a2, a3, b1, c1, c2, c3] = [11, 12, 13, 21, 31, 32, 33];
const CASE = [
  { ...A, id: a1, days: 9 },
  { ...A, id: a2, days: 8 },
  { ...A, id: a3, days: 30, count: 2 },
  { ...B, id: b1, days: 5 },
  { ...C, id: c1, days: 20 },
  { ...C, id: c2, days: 2.5, count: 3 },
  { ...C, id: c3, days: 40, count: 10 },
  { ...C, id: 34, days: 1 / 24, state: 'closed' },
];
const ORDER = [a1, b1, c1, a2, a3, c2, c3];

let steps, db, pulls;

beforeAll(async () => {
  steps = await openSteps('idle-pull-requests');
  db = steps.db;
  pulls = (await serveAdmin(db)).sdk.pullRequests;
  await db.query(`INSERT INTO github_repositories (id, owner, name, private)
    VALUES (1, 'acme', 'a', true), (3, 'acme', 'c', false)`);
});
beforeEach(() => setPullRequests(db, CASE));

const idle = async (filter) => (await pulls.idle(filter)).items;
const handedBack = async () =>
  idsOf(
    await db.query(
      `SELECT id FROM github_pull_requests WHERE processing_state = 'IDLE' ORDER BY id`,
    ),
  );

test('first retries come before second ones, and repositories take turns', async () => {
  const items = await idle();
  expect(
    items.map((item) => [
      +item.id,
      item.idleStatus,
      item.repositoryIdleRank,
      item.repositoryPrivate,
    ]),
  ).toEqual([
    [a1, 'DUE', 1, true],
    [b1, 'DUE', 1, null],
    [c1, 'DUE', 1, false],
    [a2, 'DUE', 2, true],
    [a3, 'DUE', 3, true],
    [c2, 'WAITING', 2, false],
    [c3, 'GAVE_UP', 3, false],
  ]);
  const waits = items.map(
    ({ waitingUntil, updatedAt }) => waitingUntil && waitingUntil - updatedAt,
  );
  expect(waits).toEqual([null, null, null, null, null, 4 * DAY, null]);
  expect(items[6].repositoryLastPullRequestUpdate).toEqual((await pulls.get('34')).updatedAt);
  expect(idsOf(await db.query('SELECT id FROM github_pull_requests_idle_view'))).toEqual(ORDER);
});

test('paging keeps the order, and a filter keeps the ranks', async () => {
  const items = [];
  for await (const item of paginate(pulls.idle, { limit: 1 })) items.push(item);
  expect(idsOf(items)).toEqual(ORDER);
  expect(await idle({ repository: 'Acme/C', idleStatus: 'GAVE_UP' })).toMatchObject([
    { number: c3, repositoryIdleRank: 3 },
  ]);
});

test.each([
  [{ days: 0.999 }, undefined],
  [{ days: 1 }, 'DUE'],
  [{ days: 9.999, count: 9 }, 'WAITING'],
  [{ days: 10, count: 9 }, 'DUE'],
  [{ days: 1, count: 10 }, 'GAVE_UP'],
  [{ days: 1, count: 2 ** 31 - 1 }, 'GAVE_UP'],
  [{ days: 5, state: 'closed' }, undefined],
  [{ days: 5, processing: 'PROCESSING' }, undefined],
])('%j is %s', async (row, status) => {
  await setPullRequests(db, [{ ...A, id: 1, ...row }]);
  expect((await idle())[0]?.idleStatus).toBe(status);
});

test('rows with no repository id are ranked by name, or together if they have none', async () => {
  const names = ['by/hand', 'by/hand', 'by/foot', null, null];
  const rows = names.map((repository, id) => ({ id, repository, days: 9 - id }));
  await setPullRequests(
    db,
    rows.map((row) => ({ ...row, processing: 'PROCESSED' })),
  );
  const items = await idle();
  expect(idsOf(items)).toEqual([0, 2, 3, 1, 4]);
  expect(items[0].repositoryLastPullRequestUpdate).toEqual(items[3].updatedAt);
});

test('a name finds its rows, whichever repository id they have or lack', async () => {
  await setPullRequests(db, [
    { ...A, id: 1, days: 9 },
    { ...A, id: 2, days: 8, repositoryId: 99 },
    { ...A, id: 3, days: 7, repositoryId: null },
    { ...B, id: 4, days: 6, repositoryId: null },
    { ...B, id: 5, days: 5, repositoryId: 99 },
  ]);
  expect(idsOf(await idle({ repository: 'ACME/a' })).sort()).toEqual([1, 2, 3]);
  expect(idsOf(await idle({ repository: '99' }))).toEqual([2, 5]);
  expect(await idle({ repository: 'acme/none' })).toEqual([]);
});

test('a day is 24 h in a time zone whose clocks have just changed', async () => {
  await setPullRequests(db, [
    { ...A, id: 1, days: 3 - 0.5 / 24, count: 2 },
    { ...A, id: 2, days: 3 + 0.5 / 24, count: 2 },
  ]);
  // Summer time in this zone began a day and a half ago, to the hour.
  const change = new Date(Date.now() - 1.5 * DAY);
  const day = Math.floor((change - Date.UTC(change.getUTCFullYear(), 0)) / DAY);
  const zone = `WIN0SUM,${day}/${change.getUTCHours()},${(day + 100) % 365}`;
  const rows = await db.transaction(async (sql) => {
    await sql.query(`SELECT set_config('timezone', $1, true)`, [zone]);
    return sql.query(`SELECT idle_status, updated_at, waiting_until,
      updated_at + interval '3 days' <= now() AS due_by_calendar
      FROM github_pull_requests_idle_view ORDER BY id`);
  });
  expect(rows).toMatchObject([
    { idle_status: 'WAITING', due_by_calendar: true },
    { idle_status: 'DUE' },
  ]);
  expect(rows[0].waiting_until - rows[0].updated_at).toBe(3 * DAY);
});

test('a retry sets IDLE and adds to the count, and the bot claims that row first', async () => {
  await pulls.reRequest(String(c3));
  const { sequence, updatedAt } = await pulls.get(String(a1));
  expect(await steps.call(STEP)).toEqual({
    event: 'idle_retry',
    repository: 'acme/a',
    number: a1,
    url: 'https://github.com/acme/a/pull/11',
    sequence,
    updated_at: updatedAt.toISOString(),
    idle_retry_count: 1,
  });
  expect(await pulls.claim()).toMatchObject([
    { number: a1, claimedAs: 'IDLE', idleRetryCount: 1, updatedAt },
  ]);
});

test('attempts of one run, side by side or later, spend one retry and report the same one', async () => {
  const run = steps.run();
  const reports = await Promise.all([run.call(STEP), run.call(STEP), run.call(STEP)]);
  reports.push(await run.call(STEP));
  expect(reports.map(({ number }) => number)).toEqual([a1, a1, a1, a1]);
  expect(await handedBack()).toEqual([a1]);
});

test('runs that overlap take different rows, and only due ones', async () => {
  const reports = await Promise.all(Array.from({ length: 8 }, () => steps.call(STEP)));
  expect(reports.flatMap(({ number }) => number ?? []).sort()).toEqual([a1, a2, a3, b1, c1]);
  expect(reports).toContainEqual({ event: 'nothing_due' });
});

test('a row that an event is changing gives way to the next', async () => {
  await db.transaction(async (sql) => {
    await sql.query(`UPDATE github_pull_requests SET processing_state = 'UPDATED' WHERE id = 11`);
    expect(await steps.call(STEP)).toMatchObject({ number: b1 });
  });
  expect(await handedBack()).toEqual([b1]);
});

test('a step that was stopped spends nothing', async () => {
  await expect(steps.run({ signal: AbortSignal.abort() }).call(STEP)).rejects.toThrow('aborted');
  expect(await handedBack()).toEqual([]);
});

test('a dry run reports what it would hand back, and changes nothing', async () => {
  const run = steps.run({ dryRun: true });
  expect(await run.call(STEP)).toMatchObject({ number: a1, idle_retry_count: 1 });
  expect(await listVerdicts(db, run.runId)).toMatchObject([
    { subject: 'acme/a#11', verdict: 'retry' },
  ]);
  expect(idsOf(await idle())).toEqual(ORDER);
});

test('the worker and the list follow the settings, and several retries make one event', async () => {
  const own = { retriesPerCycle: 3, idleStep: '7d', maxRetries: 2 };
  const settings = { workers: { 'idle-pull-requests': own } };
  const other = await openSteps('idle-pull-requests', { settings });
  await setPullRequests(other.db, CASE);
  expect(await other.call(STEP)).toMatchObject({
    number: a1,
    retried: 3,
    also_retried: ['acme/c#31', 'acme/a#12'],
  });
  const { sdk } = await serveAdmin(other.db, settings);
  expect((await sdk.pullRequests.idle()).items).toMatchObject([
    { number: a3, idleStatus: 'GAVE_UP' },
    { number: c3, idleStatus: 'GAVE_UP' },
  ]);
});
