import { TO_REREAD } from '../../../../core/apply/reread.js';
import { HAS_GAP } from '../../../../core/repairs/pull-request-sync.js';
import { CHECK_RUN_STANDS, OF_HEAD, STATUS_STANDS } from '../../../../core/state/tables/checks.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { itemColumns } from '../../../../platform/postgres/list.js';
import { botPullRequest, type PullRequestState } from '../rules/items.js';

const PULL_REQUEST = itemColumns(botPullRequest, {
  owner: `split_part(repository, '/', 1)`,
  repo: `split_part(repository, '/', 2)`,
  installationId: '(SELECT installation_id FROM github_repositories r WHERE r.id = repository_id)',
});

const CHECKS = `SELECT coalesce(json_agg(checks ORDER BY name, kind, id), '[]') FROM (
  SELECT 'check_run' AS kind, c.id::text, name, status, conclusion, c.url, app
  FROM github_check_runs c WHERE ${OF_HEAD} AND ${CHECK_RUN_STANDS}
  UNION ALL
  SELECT 'status', c.id::text, context, CASE c.state WHEN 'pending' THEN 'pending' ELSE 'completed' END,
    nullif(c.state, 'pending'), c.url, creator
  FROM github_commit_statuses c WHERE ${OF_HEAD} AND ${STATUS_STANDS}) AS checks`;

// A review that only comments leaves its author's verdict as it was.
const REVIEWS = `SELECT coalesce(json_agg(reviews), '[]') FROM (
  SELECT DISTINCT ON (lower(v.author)) v.id::text, v.author, v.state, commit_id AS "commitId"
  FROM github_reviews v WHERE pull_request_id = p.id AND v.state <> 'pending'
  ORDER BY lower(v.author), v.state = 'commented', submitted_at DESC NULLS LAST, v.id DESC) AS reviews`;

/** A gap that closes without an event for this pull request, and without bot-sync. */
const HAS_PASSING_GAP = `(EXISTS (SELECT FROM ${TO_REREAD}) OR EXISTS (SELECT FROM github_missed_deliveries m
  WHERE m.repository_id = p.repository_id AND m.state = 'pending' AND m.delivered_at >= date_trunc('second', p.complete_at)))`;

export interface StoredState extends PullRequestState {
  hasPassingGap: boolean;
  stepKeys: string[];
}

/** In one statement, so that its parts agree. `stepKeys` are those of the named bot. */
export async function readStates(
  sql: Sql,
  ids: string[],
  name: string | null,
): Promise<Map<string, StoredState>> {
  const rows = await sql.query<PullRequestState['pullRequest'] & Omit<StoredState, 'pullRequest'>>(
    `SELECT ${PULL_REQUEST}, (${CHECKS}) AS checks, (${REVIEWS}) AS reviews,
       NOT ${HAS_GAP} AS complete, ${HAS_PASSING_GAP} AS "hasPassingGap",
       ARRAY(SELECT key FROM bot_steps WHERE bot = $2 AND pull_request_id = p.id) AS "stepKeys"
     FROM unnest($1::bigint[]) AS asked (asked_id),
       LATERAL (SELECT * FROM github_pull_requests WHERE id = asked_id LIMIT 1) AS p`,
    [ids, name],
    { prepare: true },
  );
  return new Map(
    rows.map(({ checks, reviews, complete, hasPassingGap, stepKeys, ...pullRequest }) => [
      pullRequest.id,
      {
        pullRequest,
        checks,
        reviews,
        complete: complete && !hasPassingGap,
        hasPassingGap,
        stepKeys,
      },
    ]),
  );
}
