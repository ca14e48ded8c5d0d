import type { Comment } from '../../../../contracts/reads.js';
import { digestOf } from '../../queue/rules/given.js';

export interface SentComment {
  id?: string;
  /** The digests of the text that was sent, and of what GitHub made of it. */
  wished?: string;
  stored?: string;
  /** When a request to create it left, until its answer is known. */
  creatingSinceMs?: number;
}

/** `own` are the App's comments with this marker. A null `body` deletes them. */
export function diffComment(
  body: string | null,
  own: Pick<Comment, 'id' | 'body'>[],
  sent: SentComment | null,
) {
  const kept = body === null ? undefined : (own.find(({ id }) => id === sent?.id) ?? own[0]);
  // An event that is late may have put an older text in the table, so what was sent counts too.
  const isSame =
    sent?.id === kept?.id && sent?.wished !== undefined
      ? sent.wished === digestOf(body) && sent.stored === digestOf(kept?.body)
      : kept?.body === body;
  return {
    keep: kept?.id,
    mustWrite: body !== null && !isSame,
    remove: own.filter((comment) => comment !== kept).map(({ id }) => id),
  };
}
