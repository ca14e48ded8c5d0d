import { beforeAll, expect, test } from 'vitest';
import { pullRequestList } from '../../../src/core/state/tables/pull-requests.js';
import { listIssues } from '../../../src/features/issues/store/list.js';
import { jobList } from '../../../src/features/runner-jobs/store/list.js';
import { workflowRunList } from '../../../src/features/workflow-runs/store.js';
import { openState } from '../../support/state.js';

const TITLES = [
  'Fix the login_form in src/app.ts',
  'ÜBER-Größe: Привет',
  "100% of O'Brien's \\ tests & more",
  'Port 42',
  'x'.repeat(5000),
  'ログイン時のエラーをAPIで修正',
];
let db;

beforeAll(async () => {
  ({ db } = await openState());
  await db.query(`INSERT INTO github_repositories (id, owner, name) VALUES (1, 'acme', 'api')`);
  // Enough newer rows that the titles above are not in the sample.
  await db.query(
    `WITH given AS (
       SELECT n, coalesce(($1::text[])[n], 'Bump dependency') AS title, to_timestamp(n) AS at FROM generate_series(1, 2100) n
     ), pulls AS (
       INSERT INTO github_pull_requests (repository_id, id, number, title, github_updated_at) SELECT 1, n, n, title, at FROM given
     ), issues AS (
       INSERT INTO github_issues (repository_id, id, number, title, github_updated_at) SELECT 1, n, n, title, at FROM given
     ), runs AS (
       INSERT INTO github_workflow_runs (repository_id, id, run_number, name, github_created_at) SELECT 1, n, n, title, at FROM given
     ) INSERT INTO runner_jobs (repository_id, id, name, enqueued_at) SELECT 1, n, title, at FROM given`,
    [TITLES],
  );
});

const LISTS = [pullRequestList.page, listIssues, workflowRunList.page, jobList.page];

test.each([
  ['LOG fix', [1]],
  ['form', [1]],
  ['src/app.ts', [1]],
  ['ogin', []],
  ['fix port', []],
  ['über GRÖ ПРИВ', [2]],
  ["o'brien's \\ &", [3]],
  ['100%', [3]],
  ['%', []],
  ['f_x', []],
  ['fix | port', []],
  ['!fix:*', [1]],
  ['#42', [42]],
  ['acme/api#42', [42]],
  ['API #42', [42]],
  ['web#42', []],
  ['エラー', [6]],
  ['api 修正', [6]],
  ['エラー fix', []],
  ['42', [42, 4]],
  ['#99999999999', []],
  ['xxx', [5]],
  ['bump', [2100, 2099, 2098]],
])('in every list, %j finds %j', async (q, ids) => {
  for (const page of LISTS)
    expect((await page(db, { q, limit: 3 })).items.map(({ id }) => Number(id))).toEqual(ids);
});

test.each([
  ['bump', ['7', '8']],
  ['42', ['4', '42']],
  [undefined, ['1', '2']],
])('a search for %j pages from the oldest', async (q, ids) => {
  for (const page of LISTS) {
    const query = { q, orderBy: 'oldest', limit: 1 };
    const first = await page(db, query);
    const second = await page(db, { ...query, cursor: first.nextCursor });
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids);
  }
});
