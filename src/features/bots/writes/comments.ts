import type { Comment } from '../../../contracts/reads.js';
import { commentSnapshot } from '../../../core/state/snapshots/comment.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { markCommentDeleted, upsertComments } from '../../../core/state/tables/comments.js';
import { overwriteWithAnswers } from '../../../core/state/tables/upsert-newest.js';
import { idParameter } from '../../../platform/github/parameters.js';
import { digestOf } from '../queue/rules/given.js';
import { fillCommentGap, listComments, readComments } from '../reads/comments.js';
import { createOnce, findCreated, unlessDeleted } from './create-once.js';
import { diffComment, type SentComment } from './rules/comments.js';
import { commentMarker } from './rules/markers.js';
import { issueOf, ownPermissions, type Write, type WriteContext } from './write.js';

type Context = WriteContext<string | null, SentComment>;

async function findOwn(context: Context, marker: string): Promise<Comment[]> {
  const { db, subject, appLogin, sent, bot, isSweep } = context;
  const list = () => listComments({ ...context, isSweep: false }, subject, bot.name);
  const read = async () =>
    (await readComments(db, subject)).filter(
      ({ id, author, body }) =>
        id === sent?.id || (author === appLogin && body.replace('\r\n', '\n').startsWith(marker)),
    );
  const own = await findCreated(sent, list, read);
  if (own.length > 0 || isSweep) return own;
  // An event may bring back a subject that was closed for so long that its comments have expired.
  await fillCommentGap(context, subject, bot.name);
  return read();
}

export const commentsWrite: Write<string | null, SentComment> = {
  permissions: ownPermissions,
  repeats: true,
  preview: ({ subject, bot, key, value }) =>
    value !== null && [
      'POST',
      `issues/${String(subject.number)}/comments`,
      { body: commentMarker(bot, key) + value },
    ],
  async send(context) {
    const { db, rest, at, subject, wish, value, sent, save } = context;
    const marker = commentMarker(wish.writesAs, wish.key);
    const body = value === null ? null : marker + value;
    const { keep, mustWrite, remove } = diffComment(body, await findOwn(context, marker), sent);
    for (const id of remove) {
      await rest.issues.deleteComment({ ...at, comment_id: idParameter(id) }).catch(unlessDeleted);
      await markCommentDeleted(db, id);
    }
    if (body === null || !mustWrite) {
      if (sent?.id !== keep || sent?.creatingSinceMs !== undefined) await save({ id: keep });
      return;
    }
    const updated =
      keep &&
      (await rest.issues
        .updateComment({ ...at, comment_id: idParameter(keep), body })
        .catch(unlessDeleted));
    if (keep && !updated) await markCommentDeleted(db, keep);
    const snapshot = commentSnapshot(
      answered(
        (
          updated ||
          (await createOnce(context, () =>
            rest.issues.createComment({ ...issueOf(context), body }),
          ))
        ).data,
      ),
      subject,
    );
    await overwriteWithAnswers(db, 'github_comments', [snapshot], wish.takenAt, ['commands']);
    await upsertComments(db, [snapshot]);
    await save({ id: snapshot.id, wished: digestOf(body), stored: digestOf(snapshot.body) });
  },
};
