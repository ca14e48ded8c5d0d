import type { Sql } from '../../../platform/postgres/database.js';
import type { IssueSnapshot } from '../snapshots/issue.js';
import { newest } from '../snapshots/version.js';
import { upsertNewest } from './upsert-newest.js';

/** Returns the ids of the rows that it wrote. */
export function upsertIssues(sql: Sql, snapshots: IssueSnapshot[]): Promise<string[]> {
  return upsertNewest(sql, 'github_issues', snapshots);
}

/**
 * Writes what GitHub said, and returns the ids of the rows that changed. Its answer settles a tie
 * within one second, unless the row was written after `askedAt`.
 */
export async function recordIssueAnswers(
  sql: Sql,
  snapshots: IssueSnapshot[],
  askedAt: Date,
): Promise<string[]> {
  if (snapshots.length === 0) return [];
  const newer = await upsertIssues(sql, snapshots);
  const tied = await sql.query<{ id: string }>(
    `UPDATE github_issues i
     SET (title, body, state, state_reason, labels, label_ids, closed_at) = (a.title, a.body, a.state, a.state_reason, a.labels, a.label_ids, a.closed_at),
       updated_at = now()
     FROM json_populate_recordset(NULL::github_issues, $1) a
     WHERE i.id = a.id AND i.github_updated_at = a.github_updated_at AND i.removed IS NULL AND i.updated_at < $2
       AND i.digest <> github_issue_digest(a.title, a.body, a.state, a.labels, a.removed)
     RETURNING i.id`,
    [JSON.stringify(newest(snapshots)), askedAt],
  );
  return [...newer, ...tied.map(({ id }) => id)];
}
