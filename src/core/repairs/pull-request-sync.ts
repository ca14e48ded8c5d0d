import type { Database, Sql } from '../../platform/postgres/database.js';
import { announceChanges, type BoundHook } from '../apply/hook.js';
import type { Commit } from '../state/changes.js';
import type { PullRequestSnapshot } from '../state/snapshots/pull-request.js';
import type { Snapshot } from '../state/snapshots/version.js';
import { OF_HEAD } from '../state/tables/checks.js';
import { hasLostEvents } from '../state/tables/missed-events.js';
import { storePermissions } from '../state/tables/permissions.js';
import { applyPullRequestChanges, noteBaseChanges, PEOPLE } from '../state/tables/pull-requests.js';
import {
  LISTING_LAG_MS,
  overwriteWithAnswers,
  tuple,
  upsertNewest,
} from '../state/tables/upsert-newest.js';
import { upsertRunAttempts } from '../state/tables/workflow-runs.js';
import { addJobChecks, AS_REVIEWED } from '../state/tables/write-checks.js';
import type { ChecksAnswer, PullRequestAnswer, SyncedRow } from './fetch-pull-request.js';

/** Whether the checks or the reviews of the pull request `p` are known to be incomplete. */
export const LACKS_CHECKS_OR_REVIEWS = `(p.complete_at IS NULL
  OR ${hasLostEvents('p.repository_id', 'p.complete_at')}
  OR EXISTS (SELECT FROM github_check_runs c WHERE ${OF_HEAD} AND c.conflict_at IS NOT NULL))`;

/** Whether we hold no check for its head, and have not asked for any. */
export const HAS_UNASKED_HEAD = `(p.synced_head_sha IS DISTINCT FROM p.head_sha
  AND NOT EXISTS (SELECT FROM github_check_runs c WHERE ${OF_HEAD})
  AND NOT EXISTS (SELECT FROM github_commit_statuses c WHERE ${OF_HEAD}))`;

/**
 * Stores what GitHub said, over all but the events that came meanwhile. If that changes anything or
 * closes a gap, it tells the features. Returns whether it did.
 */
export function storePullRequest(
  db: Database,
  hooks: readonly BoundHook[],
  before: SyncedRow,
  answer: PullRequestAnswer,
  askedBy?: string,
): Promise<boolean> {
  const { id, askedAt, repositoryId } = before;
  const { pullRequest, reviews, baseChangedAt } = answer;
  return db.transaction(async (sql) => {
    const hasChanged = await storePullRequestRow(sql, before, pullRequest);
    const [{ hadGap } = { hadGap: false }] = await sql.query<{ hadGap: boolean }>(
      `SELECT ${LACKS_CHECKS_OR_REVIEWS} OR ${HAS_UNASKED_HEAD} OR (sync_requested_at IS NOT NULL AND $2) AS "hadGap"
       FROM github_pull_requests p WHERE id = $1`,
      [id, answer.roleError === undefined],
    );
    const commit = { repositoryId, headSha: pullRequest.head_sha };
    // In the order in which a batch of deliveries takes the tables.
    const changes = [
      ...(await noteBaseChanges(sql, [{ snapshot: pullRequest, baseChangedAt }])),
      ...((await storePermissions(sql, repositoryId, answer.roles)).changed ? [id] : []),
      ...(await storeChecks(sql, commit, answer, askedAt)),
      ...(await storeAnswers(sql, 'github_reviews', reviews, askedAt, AS_REVIEWED)),
      ...(await deleteUnlisted(
        sql,
        'github_reviews',
        'pull_request_id',
        [id, repositoryId],
        reviews,
        askedAt,
      )),
    ];
    await sql.query(
      `UPDATE github_pull_requests SET complete_at = greatest(complete_at, $2), synced_at = now(), synced_head_sha = $3,
         sync_requested_at = CASE WHEN $4 THEN now() WHEN sync_requested_at >= $2 THEN sync_requested_at END,
         sync_refusal = CASE WHEN $4 THEN sync_refusal END
       WHERE id = $1`,
      [id, askedAt, pullRequest.head_sha, answer.roleError !== undefined],
    );
    if (!hasChanged && !hadGap && changes.length === 0) return false;
    // Another pull request may have the same head.

    await announceChanges(sql, hooks, {
      corrected: { pullRequestIds: [id], commit: changes.length > 0 ? commit : undefined, askedBy },
    });
    return true;
  });
}

const storeAnswers = async (
  sql: Sql,
  table: string,
  answers: Snapshot[],
  askedAt: Date,
  kept: string[] = [],
) => [
  ...(await overwriteWithAnswers(sql, table, answers, askedAt, kept)),
  ...(await upsertNewest(sql, table, answers, { onlyIfNew: kept })),
];

/** `of` are the value of `column`, and the repository's id. */
const deleteUnlisted = (
  sql: Sql,
  table: string,
  column: string,
  of: unknown[],
  listed: Snapshot[],
  askedAt: Date,
) =>
  sql.query(
    `DELETE FROM ${table} WHERE ${column} = $1 AND repository_id + 0 = $2 AND id <> ALL($3) AND updated_at < $4 RETURNING 1`,
    [...of, listed.map((row) => row.id), new Date(+askedAt - LISTING_LAG_MS)],
  );

/** Stores what GitHub said of a commit's checks. Returns an item for each row that changed. */
export async function storeChecks(
  sql: Sql,
  { repositoryId, headSha }: Commit,
  answer: ChecksAnswer,
  askedAt: Date,
): Promise<unknown[]> {
  const changes = [
    ...(await upsertRunAttempts(sql, answer.runs)),
    ...(await addJobChecks(sql, answer.jobs)),
    ...(await storeAnswers(sql, 'github_check_runs', answer.checkRuns, askedAt)),
    ...(await deleteUnlisted(
      sql,
      'github_check_runs',
      'head_sha',
      [headSha, repositoryId],
      answer.checkRuns,
      askedAt,
    )),
    ...(await storeAnswers(sql, 'github_commit_statuses', answer.statuses, askedAt, ['creator'])),
  ];
  await sql.query(
    'UPDATE github_check_runs SET conflict_at = NULL WHERE head_sha = $1 AND repository_id + 0 = $2 AND conflict_at < $3',
    [headSha, repositoryId, askedAt],
  );
  return changes;
}

/** The columns whose change the unnamed queue would have had an event for. */
const EVENTFUL = ['title', 'state', 'merged', 'draft', 'labels', 'head_sha', 'base_ref'];
const differIn = (columns: string[]) =>
  `${tuple('p', columns)} IS DISTINCT FROM ${tuple('a', columns)}`;

/** `settled` is a conflict that has ended with the row as it was. */
export async function storePullRequestRow(
  sql: Sql,
  before: Pick<SyncedRow, 'repositoryId' | 'version' | 'askedAt'>,
  snapshot: PullRequestSnapshot,
): Promise<'changed' | 'settled' | undefined> {
  // In the order in which a batch of deliveries takes them.
  await sql.query('SELECT FROM github_repositories WHERE id = $1 FOR KEY SHARE', [
    before.repositoryId,
  ]);
  const columns = Object.keys(snapshot).filter(
    (column) => !['id', 'url', 'version'].includes(column),
  );
  const answer = 'json_populate_record(NULL::github_pull_requests, $1) a';
  const [row] = await sql.query<
    Record<'hasConflict' | 'differs' | 'missedEvent' | 'wins', boolean>
  >(
    // Within one second the answer wins, unless an event came while GitHub was being asked.
    `SELECT p.conflict_at IS NOT NULL AS "hasConflict", ${differIn(EVENTFUL)} AS "missedEvent",
       ${differIn([...EVENTFUL, 'body', 'base_sha', ...PEOPLE])} AS differs,
       a.github_updated_at > coalesce(p.github_updated_at, '-infinity')
         OR (a.github_updated_at = p.github_updated_at AND p.version = $2 AND coalesce(p.conflict_at < $3, true)) AS wins
     FROM ${answer} JOIN github_pull_requests p USING (id) FOR NO KEY UPDATE OF p`,
    [JSON.stringify(snapshot), before.version, before.askedAt],
  );
  if (!row?.wins || !(row.differs || row.hasConflict)) return undefined;
  if (row.missedEvent)
    await applyPullRequestChanges(sql, [{ snapshot, stateIfNew: 'NEW', resetBy: undefined }]);
  // A comment moves its time too. Storing that alone would make an event that is on its way look old.
  const assignments = `(${columns.join()}) = ${tuple('a', columns)}, version = greatest(p.version, a.version),`;
  await sql.query(
    `UPDATE github_pull_requests p SET ${row.differs ? assignments : ''} conflict_at = NULL FROM ${answer} WHERE p.id = a.id`,
    [JSON.stringify(snapshot)],
  );
  return row.differs ? 'changed' : 'settled';
}
