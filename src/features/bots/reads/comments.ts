import type { Comment } from '../../../contracts/reads.js';
import { commentSnapshot } from '../../../core/state/snapshots/comment.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { lacksComments, storeCommentList } from '../../../core/state/tables/comments.js';
import { allPages } from '../../../platform/github/pages.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { databaseNow } from '../../../platform/postgres/now.js';
import { wakeBots } from '../queue/wake.js';
import type { Subject } from '../subjects/subject.js';
import { clientOf, shared, type Access, type Read } from './read.js';

/** Stores GitHub's list. If that has news, it wakes every bot but `askedBy`. */
export async function listComments(
  access: Access,
  subject: Subject,
  askedBy?: string,
): Promise<void> {
  const { db } = access;
  const { rest, at } = await clientOf(access);
  const askedAt = await databaseNow(db);
  const listed = await allPages(
    async (page) =>
      (await rest.issues.listComments({ ...at, issue_number: Number(subject.number), ...page }))
        .data,
  );
  const snapshots = listed.map((comment) => commentSnapshot(answered(comment), subject));
  await db.transaction(async (sql) => {
    if (await storeCommentList(sql, subject, snapshots, askedAt))
      await wakeBots(sql, [
        {
          kind: subject.kind,
          ids: [subject.id],
          reasons: ['comments'],
          except: askedBy,
          isSweep: access.isSweep,
        },
      ]);
  });
}

export async function fillCommentGap(
  access: Access,
  subject: Subject,
  askedBy: string,
): Promise<void> {
  const { db, isSweep } = access;
  const { repositoryId, number } = subject;
  const gaps = await db.query(`SELECT WHERE ${lacksComments('$1', '$2')}`, [repositoryId, number], {
    prepare: true,
  });
  if (gaps.length > 0)
    await shared(db, ['comments', repositoryId, number, isSweep], () =>
      listComments(access, subject, askedBy),
    );
}

export function readComments(sql: Sql, { repositoryId, number }: Subject): Promise<Comment[]> {
  return sql.query(
    `SELECT id, author, coalesce(body, '') AS body, url, github_created_at AS "createdAt", github_updated_at AS "updatedAt"
     FROM github_comments WHERE repository_id = $1 AND number = $2 AND NOT deleted ORDER BY github_created_at, id`,
    [repositoryId, number],
    { prepare: true },
  );
}

/** A merge lists them before it makes its reads again. */
export const comments: Read<'comments'> = async (context) => {
  await fillCommentGap(context, context.subject, context.bot.name);
  return readComments(context.db, context.subject);
};
