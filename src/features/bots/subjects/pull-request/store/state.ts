import {
  botPullRequest,
  headRun,
  type PullRequestState,
} from '../../../../../contracts/subjects.js';
import { isUnfinished } from '../../../../../core/background-migrations/store.js';
import {
  HAS_UNASKED_HEAD,
  LACKS_CHECKS_OR_REVIEWS,
} from '../../../../../core/repairs/pull-request-sync.js';
import { OF_HEAD } from '../../../../../core/state/tables/checks.js';
import { hasLateEvents } from '../../../../../core/state/tables/missed-events.js';
import { lastHumanActivityAt } from '../../../../../core/state/tables/threads.js';
import { runColumns } from '../../../../../core/state/tables/workflow-runs.js';
import type { Sql } from '../../../../../platform/postgres/database.js';
import { itemColumns } from '../../../../../platform/postgres/list.js';
import { ago } from '../../../../../platform/postgres/time.js';
import type { BotSettings } from '../../../settings.js';
import { asJson, HEAD_CHECKS, IN_REPOSITORY } from '../../columns.js';
import type { CommitChecks } from '../../rules/checks.js';
import type { StoredReview } from '../rules/reviews.js';

const PULL_REQUEST = itemColumns(botPullRequest, {
  owner: `split_part(repository, '/', 1)`,
  repo: `split_part(repository, '/', 2)`,
  installationId: IN_REPOSITORY.installationId,
  lastHumanActivityAt: lastHumanActivityAt('p'),
});

const RUNS = `SELECT DISTINCT ON (c.id) ${itemColumns(headRun, { ...runColumns('c'), id: 'c.id::text', workflowId: 'workflow_id::text' })}
  FROM github_workflow_run_attempts c WHERE ${OF_HEAD} ORDER BY c.id, run_attempt DESC`;

// Within the second of a change, the approval may have come first.
const reviewsSql = (
  keptMs: string,
) => `SELECT v.id::text, v.author, v.state, commit_id AS "commitId",
    author_id::text AS "authorId", author_type AS "authorType", author_association AS association,
    coalesce(v.base_ref <> p.base_ref OR submitted_at <= p.base_changed_at, false) AS "isOfOldBase",
    (SELECT role FROM github_permissions k WHERE k.repository_id = p.repository_id AND k.login = lower(v.author)
      AND k.user_id = coalesce(author_id, 0) AND asked_at > ${ago(keptMs)}) AS role
  FROM github_reviews v WHERE pull_request_id = p.id AND v.state <> 'pending'
  ORDER BY submitted_at NULLS FIRST, v.id`;

/** Whether GitHub must be asked for all of the pull request `p`. `newForMs` is SQL. */
export const needsFullSync = (newForMs: string) => `(${LACKS_CHECKS_OR_REVIEWS}
  OR (EXISTS (SELECT FROM github_repositories r WHERE r.id = p.repository_id AND first_seen_at > ${ago(newForMs)})
    AND p.state = 'open' AND ${HAS_UNASKED_HEAD}))`;

/** A gap that closes without an event for this pull request, and without bot-sync. */
const HAS_PASSING_GAP = `(${isUnfinished('reread-deliveries')} OR ${hasLateEvents('p.repository_id', 'p.complete_at')})`;

export interface StoredState extends CommitChecks {
  pullRequest: PullRequestState['pullRequest'];
  reviews: StoredReview[];
  runs: PullRequestState['runs'];
  hasGap: boolean;
  hasPassingGap: boolean;
  /** No check of its head has been written since GitHub was asked. */
  areChecksAnswered: boolean;
  syncRefusal: string | null;
}

/** In one statement, so that its parts agree. */
export async function readStoredStates(
  sql: Sql,
  ids: string[],
  { permissionsKeptFor, newRepositoryFor }: BotSettings,
): Promise<StoredState[]> {
  const rows = await sql.query<
    StoredState['pullRequest'] & { more: Omit<StoredState, 'pullRequest'> }
  >(
    `SELECT ${PULL_REQUEST}, json_build_object(
       ${HEAD_CHECKS}, 'runs', ${asJson(RUNS)},
       'reviews', ${asJson(reviewsSql('$2::float8'))},
       'hasGap', p.conflict_at IS NOT NULL OR ${needsFullSync('$3::float8')}, 'hasPassingGap', ${HAS_PASSING_GAP},
       'areChecksAnswered', coalesce(p.synced_head_sha = p.head_sha, false) AND NOT EXISTS (
         SELECT FROM github_check_runs c WHERE ${OF_HEAD} AND c.updated_at + interval '0' > p.synced_at),
       'syncRefusal', p.sync_refusal) AS more
     FROM unnest($1::bigint[]) AS asked (asked_id),
       LATERAL (SELECT * FROM github_pull_requests WHERE id = asked_id LIMIT 1) AS p`,
    [ids, permissionsKeptFor, newRepositoryFor],
    { prepare: true },
  );
  return rows.map(({ more, ...pullRequest }) => ({ pullRequest, ...more }));
}

/** Has bot-sync ask GitHub about it at once. */
export async function requestSync(sql: Sql, id: string): Promise<void> {
  await sql.query(
    'UPDATE github_pull_requests SET sync_requested_at = now() WHERE id = $1 AND sync_requested_at IS NULL',
    [id],
  );
}

export async function findPullRequests(sql: Sql, targets: object[]): Promise<string[][]> {
  const matching = (field: string, condition: string) =>
    `SELECT id FROM github_pull_requests WHERE w."${field}" IS NOT NULL AND ${condition}`;
  const nameRepeats = `EXISTS (SELECT FROM github_check_runs c
    WHERE c.head_sha = w."headSha" AND c.repository_id + 0 = w."repositoryId" GROUP BY name HAVING count(*) > 1)`;
  const rows = await sql.query<{ ids: string[] }>(
    `SELECT ARRAY(${matching('id', 'id = w.id')}
       UNION ALL ${matching('number', 'number = w.number AND repository_id = w."repositoryId"')}
       UNION ALL ${matching('headSha', `state = 'open' AND head_sha = w."headSha" AND repository_id + 0 = w."repositoryId" AND (w."ifNameRepeats" IS NULL OR ${nameRepeats})`)}
       UNION ALL ${matching('baseRef', `state = 'open' AND base_ref = w."baseRef" AND repository_id = w."repositoryId"`)}) AS ids
     FROM ROWS FROM (jsonb_to_recordset($1) AS ("repositoryId" bigint, id bigint, number int, "headSha" text,
       "ifNameRepeats" boolean, "baseRef" text)) WITH ORDINALITY AS w
     ORDER BY ordinality`,
    [JSON.stringify(targets)],
  );
  return rows.map(({ ids }) => ids);
}
