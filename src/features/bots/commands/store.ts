import type { BotCommand } from '../../../contracts/bots.js';
import type { Role } from '../../../core/state/snapshots/access.js';
import { lacksComments } from '../../../core/state/tables/comments.js';
import type { Sql } from '../../../platform/postgres/database.js';
import type { Repository } from '../reads/read.js';
import { takes } from '../registry/store/scope.js';
import type { SubjectKind } from '../subjects/kind.js';
import type { CommandComment } from './rules/commands.js';

export interface CommandThread {
  id: string;
  hasGap: boolean;
  author: string | null;
  comments: CommandComment[];
}

/**
 * The comments with commands on some subjects of one kind, in GitHub's order of time. Our own App's are
 * left out, since a bot may quote anyone. A queue's row is deleted once it has been idle for `retentionMs`,
 * so what is older than that to a new row was seen by the one before.
 */
export async function readCommandThreads(
  sql: Sql,
  bot: string,
  { name, table }: Pick<SubjectKind, 'name' | 'table'>,
  ids: string[],
  retentionMs: number,
): Promise<CommandThread[]> {
  const rows = await sql.query<
    Omit<CommandThread, 'comments'> & { comments: (CommandComment & { createdAt: string })[] }
  >(
    `SELECT s.id, s.author, ${lacksComments('s.repository_id', 's.number')} AS "hasGap", (
       SELECT coalesce(json_agg(item ORDER BY item."createdAt", item.id::bigint), '[]') FROM (
         SELECT c.id::text, c.author, author_id::text AS "authorId", author_association AS association, c.commands,
           coalesce(c.github_created_at, c.first_seen_at) AS "createdAt", author_role AS role,
           ARRAY(SELECT key FROM jsonb_each_text(b.commands_since) AS named (key, since)
             WHERE c.first_seen_at >= since::timestamptz AND c.id || ' ' || key <> ALL(q.seen_commands)
               AND coalesce(c.github_created_at, c.first_seen_at) >= greatest(
                 date_trunc('second', since::timestamptz), q.created_at - $4::float8 * interval '1 ms')) AS "newNames"
         FROM github_comments c WHERE c.repository_id = s.repository_id AND c.number = s.number
           AND c.commands IS NOT NULL AND c.author IS DISTINCT FROM (SELECT coalesce(max(app_login), '') FROM bots)) item) AS comments
     FROM unnest($3::bigint[]) AS asked (id), bots b,
       LATERAL (SELECT * FROM ${table} WHERE id = asked.id LIMIT 1) s,
       LATERAL (SELECT * FROM bot_queue WHERE bot = $1 AND subject_id = asked.id AND kind = $2 LIMIT 1) q
     WHERE b.name = $1`,
    [bot, name, ids, retentionMs],
    { prepare: true },
  );
  return rows.map((row) => ({
    ...row,
    comments: row.comments.map((it) => ({ ...it, createdAt: new Date(it.createdAt) })),
  }));
}

/** As `seen_commands` holds it. */
export const seenAs = ({ id, name }: BotCommand) => `${id.replace(/-\d+$/, '')} ${name}`;

/** The first judgement stays. */
export async function storeAuthorRole(sql: Sql, commentId: string, role: Role): Promise<void> {
  await sql.query(
    'UPDATE github_comments SET author_role = $2 WHERE id = $1 AND author_role IS NULL',
    [commentId, role],
  );
}

/** Recent commands that some bot names, and that no claim has judged, as when their bot is down. */
export function selectUnjudged(sql: Sql, limit: number) {
  return sql.query<Pick<CommandComment, 'id' | 'author' | 'authorId' | 'association'> & Repository>(
    `SELECT c.id, c.author, author_id AS "authorId", author_association AS association, r.id AS "repositoryId",
       r.full_name AS repository, r.installation_id AS "installationId"
     FROM github_comments c JOIN github_repositories r ON r.id = c.repository_id
     WHERE c.commands IS NOT NULL AND author_role IS NULL AND c.first_seen_at > now() - interval '1 hour' AND r.full_name IS NOT NULL
       AND EXISTS (SELECT FROM bots b, jsonb_array_elements(c.commands) command WHERE b.commands ? (command ->> 'name') AND ${takes('c.repository_id')})
     ORDER BY c.first_seen_at DESC LIMIT $1`,
    [limit],
  );
}
