import type { Octokit } from '@octokit/rest';
import type { Database, Sql } from '../../platform/postgres/database.js';
import { wakeBots } from '../bot-queue/store.js';
import { checkRunSnapshot, commitStatusSnapshot } from '../state/snapshots/check.js';
import { UnusablePayload } from '../state/snapshots/fields.js';
import { pullRequestSnapshot, type PullRequestSnapshot } from '../state/snapshots/pull-request.js';
import { reviewSnapshot } from '../state/snapshots/review.js';
import { answered } from '../state/snapshots/times.js';
import { applyPullRequestChanges } from '../state/tables/pull-requests.js';
import { upsertNewest } from '../state/tables/upsert-newest.js';

/** A pull request's row as it was before GitHub was asked. */
export interface SyncedRow {
  id: string;
  repositoryId: string | null;
  number: number | null;
  version: string;
}

const PER_PAGE = 100;

async function allPages<Item>(
  read: (page: { page: number; per_page: number }) => Promise<Item[]>,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; items.length === (page - 1) * PER_PAGE; page++)
    items.push(...(await read({ page, per_page: PER_PAGE })));
  return items;
}

/** Four requests, and one more for each further 100 check runs, statuses or reviews. */
export async function fetchPullRequest(
  rest: Octokit['rest'],
  at: { owner: string; repo: string },
  { id, repositoryId, number }: SyncedRow,
) {
  const askedAt = new Date();
  const pull = { ...at, pull_number: Number(number) };
  const pullRequest = pullRequestSnapshot(
    answered((await rest.pulls.get(pull)).data),
    repositoryId,
  );
  if (pullRequest.id !== id)
    throw new UnusablePayload(`GitHub gives #${String(number)} another id`);
  const commit = { ...at, ref: String(pullRequest.head_sha) };
  const [runs, statuses, reviews] = await Promise.all([
    allPages(
      async (page) =>
        (await rest.checks.listForRef({ ...commit, ...page, filter: 'all' })).data.check_runs,
    ),
    allPages(
      async (page) =>
        (await rest.repos.getCombinedStatusForRef({ ...commit, ...page })).data.statuses,
    ),
    allPages(async (page) => (await rest.pulls.listReviews({ ...pull, ...page })).data),
  ]);
  return {
    askedAt,
    pullRequest,
    checkRuns: runs.map((run) => checkRunSnapshot(answered(run), repositoryId)),
    statuses: statuses.map((status) =>
      commitStatusSnapshot({ ...status, sha: commit.ref }, repositoryId),
    ),
    reviews: reviews.map((review) =>
      reviewSnapshot(answered(review), { repositoryId, pullRequestId: id }),
    ),
  };
}

/**
 * Stores what GitHub said, unless an event that came meanwhile is newer. If that changes anything or
 * closes a gap, it wakes the bots, but for `except`. Returns whether it did.
 */
export function storePullRequest(
  db: Database,
  before: SyncedRow,
  answer: Awaited<ReturnType<typeof fetchPullRequest>>,
  except?: string,
): Promise<boolean> {
  return db.transaction(async (sql) => {
    const hasChanged = await storePullRequestRow(sql, before, answer.pullRequest, answer.askedAt);
    const written = [
      ...(await upsertNewest(sql, 'github_check_runs', answer.checkRuns)),
      ...(await upsertNewest(sql, 'github_commit_statuses', answer.statuses)),
      ...(await upsertNewest(sql, 'github_reviews', answer.reviews)),
    ];
    if (!hasChanged && written.length === 0) return false;
    await wakeBots(sql, [{ pullRequestId: before.id, except }]);
    return true;
  });
}

/** Whether GitHub must be asked before the pull request `p` is known whole. */
export const HAS_GAP = `(p.complete_at IS NULL OR EXISTS (SELECT FROM github_missed_deliveries m
  WHERE m.repository_id = p.repository_id AND m.state = 'lost' AND m.delivered_at >= date_trunc('second', p.complete_at)))`;

/** The columns whose change the unnamed queue would have had an event for. */
const EVENTFUL = ['title', 'state', 'merged', 'draft', 'labels', 'head_sha', 'base_ref'];
const tuple = (row: string, columns: string[]) =>
  `(${columns.map((column) => `${row}.${column}`).join()})`;
const differIn = (columns: string[]) =>
  `${tuple('p', columns)} IS DISTINCT FROM ${tuple('a', columns)}`;

/** `completeAt` is when its checks and reviews were asked for too. Returns whether a bot has news. */
export async function storePullRequestRow(
  sql: Sql,
  before: SyncedRow,
  snapshot: PullRequestSnapshot,
  completeAt: Date | null = null,
): Promise<boolean> {
  // In the order in which a batch of deliveries takes them.
  await sql.query('SELECT FROM github_repositories WHERE id = $1 FOR KEY SHARE', [
    before.repositoryId,
  ]);
  const columns = Object.keys(snapshot).filter(
    (column) => !['id', 'url', 'version'].includes(column),
  );
  const answer = 'json_populate_record(NULL::github_pull_requests, $1) a';
  const [row] = await sql.query<Record<'hasGap' | 'differs' | 'missedEvent' | 'wins', boolean>>(
    // Within one second the answer wins, unless an event came while GitHub was being asked.
    `SELECT ${HAS_GAP} AS "hasGap", ${differIn(EVENTFUL)} AS "missedEvent",
       ${differIn([...EVENTFUL, 'body', 'base_sha', 'requested_reviewers'])} AS differs,
       a.github_updated_at > coalesce(p.github_updated_at, '-infinity')
         OR (a.github_updated_at = p.github_updated_at AND p.version = $2) AS wins
     FROM ${answer} JOIN github_pull_requests p USING (id) FOR NO KEY UPDATE OF p`,
    [JSON.stringify(snapshot), before.version],
  );
  if (!row) return false;
  // A comment moves its time too. Storing that alone would make an event that is on its way look old.
  const writes = row.differs && row.wins;
  if (writes && row.missedEvent)
    await applyPullRequestChanges(sql, [{ snapshot, stateIfNew: 'NEW', resetBy: undefined }]);
  const assignments = `(${columns.join()}) = ${tuple('a', columns)}, version = greatest(p.version, a.version),`;
  await sql.query(
    `UPDATE github_pull_requests p SET ${writes ? assignments : ''} complete_at = greatest(p.complete_at, $2)
     FROM ${answer} WHERE p.id = a.id`,
    [JSON.stringify(snapshot), completeAt],
  );
  return (row.hasGap && completeAt !== null) || writes;
}
