import type { Sql } from '../../../platform/postgres/database.js';
import type { Expiring } from '../../retention.js';
import type { CommentSnapshot } from '../snapshots/comment.js';
import type { Thread } from '../snapshots/thread.js';
import { hasLostEvents } from './missed-events.js';
import { LISTING_LAG_MS, overwriteWithAnswers, upsertNewest } from './upsert-newest.js';

const FIRST_SIGHT = ['commands'];

/** Given in order of arrival. A row keeps the commands of the first snapshot that was seen of it. */
export function upsertComments(sql: Sql, snapshots: CommentSnapshot[]): Promise<string[]> {
  const first = new Map(snapshots.toReversed().map(({ id, commands }) => [id, commands]));
  const rows = snapshots.map((row) => ({ ...row, commands: first.get(row.id) ?? null }));
  return upsertNewest(sql, 'github_comments', rows, { onlyIfNew: FIRST_SIGHT });
}

/** Whether some of a thread's comments may be missing. Each argument is SQL. */
export const lacksComments = (repositoryId: string, number: string) => `NOT EXISTS (
  SELECT FROM github_threads t WHERE t.repository_id = ${repositoryId} AND t.number = ${number}
    AND t.comments_complete_at IS NOT NULL AND NOT ${hasLostEvents('t.repository_id', 't.comments_complete_at')})`;

/** Stores GitHub's whole list, and returns whether that changed anything. */
export async function storeCommentList(
  sql: Sql,
  thread: Thread,
  listed: CommentSnapshot[],
  askedAt: Date,
): Promise<boolean> {
  await sql.query(
    `INSERT INTO github_threads AS t (repository_id, number, comments_complete_at) VALUES ($1, $2, $3)
     ON CONFLICT (repository_id, number) DO UPDATE SET comments_complete_at = greatest(t.comments_complete_at, $3)`,
    [thread.repositoryId, thread.number, askedAt],
  );
  const stored = await sql.query<{ id: string; body: string | null; deleted: boolean }>(
    'SELECT id, body, deleted FROM github_comments WHERE repository_id = $1 AND number = $2',
    [thread.repositoryId, thread.number],
  );
  const known = new Map(stored.map((row) => [row.id, row]));
  // A list may lag behind a deletion, which is for good.
  const news = listed.filter(
    ({ id, body }) => !known.get(id)?.deleted && known.get(id)?.body !== body,
  );
  const changed = [
    ...(await overwriteWithAnswers(sql, 'github_comments', news, askedAt, FIRST_SIGHT)),
    ...(await upsertComments(sql, news)),
    ...(await sql.query(
      `UPDATE github_comments SET ${DELETED} WHERE repository_id = $1 AND number = $2 AND id <> ALL($3)
         AND NOT deleted AND updated_at < $4 RETURNING id`,
      [
        thread.repositoryId,
        thread.number,
        listed.map(({ id }) => id),
        new Date(+askedAt - LISTING_LAG_MS),
      ],
    )),
  ];
  return changed.length > 0;
}

/** The version's first part is `deleted`, so no late event brings it back. */
const DELETED = `deleted = true, body = NULL, version = overlay(version PLACING '1' FROM 1), updated_at = now()`;

export async function markCommentDeleted(sql: Sql, id: string): Promise<void> {
  await sql.query(`UPDATE github_comments SET ${DELETED} WHERE id = $1`, [id]);
}

const inUse = (table: string) =>
  `EXISTS (SELECT FROM ${table} s WHERE s.repository_id = c.repository_id AND s.number = c.number AND (s.state = 'open' OR s.updated_at >= $1))`;
const IS_UNUSED = `NOT ${inUse('github_pull_requests')} AND NOT ${inUse('github_issues')}`;

/** The thread goes first, so that one which is reopened has a gap. */
export const EXPIRING_COMMENTS: Record<string, Expiring> = {
  threads: {
    table: 'github_threads c',
    where: `greatest(comments_complete_at, event_at) < $1 AND ${IS_UNUSED}`,
    keptMs: ({ retention }) => retention,
  },
  comments: {
    table: 'github_comments c',
    where: `updated_at < $1 AND ${IS_UNUSED}
      AND NOT EXISTS (SELECT FROM github_threads l WHERE l.repository_id = c.repository_id AND l.number = c.number)`,
    keptMs: ({ retention }) => retention,
  },
};
