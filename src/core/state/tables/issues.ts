import type { Sql } from '../../../platform/postgres/database.js';
import type { IssueSnapshot } from '../snapshots/issue.js';
import { newest } from '../snapshots/version.js';
import { tuple, upsertNewest } from './upsert-newest.js';

const differ = (a: string, b: string) => {
  const columns = ['title', 'body', 'state'];
  const lists = ['labels', 'assignees'].map(
    (list) => `NOT (${a}.${list} @> ${b}.${list} AND ${a}.${list} <@ ${b}.${list})`,
  );
  return `(${tuple(a, columns)} IS DISTINCT FROM ${tuple(b, columns)} OR ${lists.join(' OR ')})`;
};
const SAME_SECOND = 'excluded.github_updated_at = stored.github_updated_at';

/** Writes events, and returns the ids of the rows that it wrote. Two of one second that disagree are a conflict. */
export async function upsertIssues(sql: Sql, snapshots: IssueSnapshot[]): Promise<string[]> {
  const written = await upsertNewest(sql, 'github_issues', snapshots, {
    alsoSet: [
      `conflict_at = CASE WHEN (${SAME_SECOND}) IS NOT TRUE THEN NULL
         WHEN ${differ('excluded', 'stored')} THEN clock_timestamp() ELSE stored.conflict_at END`,
    ],
  });
  const ids = new Set(written);
  const winners = new Set(newest(snapshots).filter(({ id }) => ids.has(id)));
  const losers = snapshots.filter((snapshot) => !winners.has(snapshot));
  if (losers.length > 0)
    await sql.query(
      `UPDATE github_issues i SET conflict_at = clock_timestamp() FROM json_populate_recordset(NULL::github_issues, $1) loser
       WHERE i.id = loser.id AND i.github_updated_at = loser.github_updated_at AND ${differ('i', 'loser')}`,
      [JSON.stringify(losers)],
    );
  return written;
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
  const newer = await upsertNewest(sql, 'github_issues', snapshots, {
    alsoSet: [`conflict_at = CASE WHEN ${SAME_SECOND} THEN stored.conflict_at END`],
  });
  const tied = await sql.query<{ id: string }>(
    `UPDATE github_issues i
     SET (title, body, state, state_reason, labels, label_ids, assignees, closed_at) = (a.title, a.body, a.state, a.state_reason, a.labels, a.label_ids, a.assignees, a.closed_at),
       updated_at = now()
     FROM json_populate_recordset(NULL::github_issues, $1) a
     WHERE i.id = a.id AND i.github_updated_at = a.github_updated_at AND i.removed IS NULL AND i.updated_at < $2
       AND (i.digest <> github_issue_digest(a.title, a.body, a.state, a.labels, a.removed) OR i.assignees <> a.assignees)
     RETURNING i.id`,
    [JSON.stringify(newest(snapshots)), askedAt],
  );
  return [...newer, ...tied.map(({ id }) => id)];
}
