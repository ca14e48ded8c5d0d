import type { Comment } from '../../../contracts/reads.js';
import { commentSnapshot } from '../../../core/state/snapshots/comment.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { markCommentDeleted, upsertComments } from '../../../core/state/tables/comments.js';
import { overwriteWithAnswers } from '../../../core/state/tables/upsert-newest.js';
import { SECOND } from '../../../platform/duration.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { idParameter } from '../../../platform/github/parameters.js';
import { digestOf } from '../queue/rules/given.js';
import { listComments, readComments } from '../reads/comments.js';
import { diffComment, type SentComment } from './rules/comments.js';
import { commentMarker } from './rules/markers.js';
import {
  issueOf,
  isUnsent,
  ownPermissions,
  Postponed,
  type Write,
  type WriteContext,
} from './write.js';

/** GitHub ends a request after 10 s, so by then one that got no answer has taken effect or never will. */
const SETTLED_MS = 11 * SECOND;

type Context = WriteContext<string | null, SentComment>;

async function findOwn(context: Context, marker: string): Promise<Comment[]> {
  const { db, subject, appLogin, sent, bot } = context;
  const sinceMs = sent?.creatingSinceMs;
  const waitMs = (sinceMs ?? 0) + SETTLED_MS - Date.now();
  if (sinceMs !== undefined) await listComments({ ...context, isSweep: false }, subject, bot.name);
  const own = (await readComments(db, subject)).filter(
    ({ id, author, body }) =>
      id === sent?.id || (author === appLogin && body.replace('\r\n', '\n').startsWith(marker)),
  );
  if (own.length === 0 && waitMs > 0)
    throw new Postponed('An earlier request to create it may still arrive', waitMs);
  return own;
}

const unlessGone = (error: unknown) => {
  if (!isRefusal(error, 404)) throw error;
  return undefined;
};

async function create(context: Context, body: string) {
  await context.save({ creatingSinceMs: Date.now() });
  return context.rest.issues
    .createComment({ ...issueOf(context), body })
    .catch(async (error: unknown) => {
      // Counted from now, since the request may have left long after the first note.
      await context.save(isUnsent(error) ? null : { creatingSinceMs: Date.now() });
      throw error;
    });
}

export const commentsWrite: Write<string | null, SentComment> = {
  permissions: ownPermissions,
  repeats: true,
  async send(context) {
    const { db, rest, at, subject, bot, wish, value, sent, save } = context;
    const marker = commentMarker(bot.name, wish.key);
    const body = value === null ? null : marker + value;
    const { keep, mustWrite, remove } = diffComment(body, await findOwn(context, marker), sent);
    for (const id of remove) {
      await rest.issues.deleteComment({ ...at, comment_id: idParameter(id) }).catch(unlessGone);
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
        .catch(unlessGone));
    if (keep && !updated) await markCommentDeleted(db, keep);
    const snapshot = commentSnapshot(
      answered((updated || (await create(context, body))).data),
      subject,
    );
    await overwriteWithAnswers(db, 'github_comments', [snapshot], wish.takenAt, ['commands']);
    await upsertComments(db, [snapshot]);
    await save({ id: snapshot.id, wished: digestOf(body), stored: digestOf(snapshot.body) });
  },
};
