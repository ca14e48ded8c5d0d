import type { PullRequestItem } from '../../../contracts/pull-requests.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { numberedSubject } from '../../deliveries/rules/subject.js';
import { OF_HEAD } from '../tables/checks.js';

export const MAX_ENTRIES = 300;

export interface Entry {
  kind: 'check' | 'review' | 'delivery' | 'forward';
  at: Date;
  name: string | null;
  state: string | null;
  detail: string | null;
  url: string | null;
  guid: string | null;
}

/** The latest entries, oldest first. Checks are those of the head commit. */
export async function readTimeline(
  sql: Sql,
  { id, repositoryId, number }: PullRequestItem,
): Promise<Entry[]> {
  const entries = await sql.query<Entry>(
    `WITH p AS (SELECT * FROM github_pull_requests WHERE id = $1),
       d AS (SELECT id, event, action, state, reason, received_at FROM github_deliveries
         WHERE subject = $2 ORDER BY received_at DESC LIMIT $3)
     SELECT * FROM (
       SELECT 'delivery' AS kind, received_at AS at, concat_ws('.', event, action) AS name, state,
         reason AS detail, NULL AS url, id AS guid FROM d
       UNION ALL
       SELECT 'forward', coalesce(f.finished_at, f.last_attempt_at, greatest(f.owed_at, d.received_at)), destination, f.state,
         concat_ws(': ', concat_ws('.', event, action), last_result), NULL, d.id
       FROM d JOIN forwards f ON f.delivery_id = d.id
       UNION ALL
       SELECT 'check', coalesce(completed_at, started_at, c.updated_at), name, coalesce(conclusion, status), app, c.url, NULL
       FROM p, github_check_runs c WHERE ${OF_HEAD}
       UNION ALL
       SELECT 'check', coalesce(c.github_created_at, c.updated_at), context, c.state, description, c.url, NULL
       FROM p, github_commit_statuses c WHERE ${OF_HEAD}
       UNION ALL
       SELECT 'review', coalesce(submitted_at, updated_at), author, state,
         CASE WHEN state = 'approved' AND commit_id <> (SELECT head_sha FROM p) THEN 'the older commit ' || left(commit_id, 7) END, url, NULL
       FROM github_reviews WHERE pull_request_id = $1
     ) AS entries ORDER BY at DESC, kind DESC LIMIT $3`,
    [id, number === null ? null : numberedSubject(repositoryId, number), MAX_ENTRIES],
  );
  return entries.reverse();
}
