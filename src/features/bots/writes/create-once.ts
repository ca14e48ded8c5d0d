import { SECOND } from '../../../platform/duration.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { isUnsent, Postponed, type WriteContext } from './write.js';

// A request that creates something has no key that would make it safe to repeat.

/** GitHub ends a request after 10 s, so by then one that got no answer has taken effect or never will. */
const SETTLED_MS = 11 * SECOND;

/** Notes that the request may have left. The caller saves what it has made. */
export async function createOnce<Answer>(
  { save }: Pick<WriteContext<unknown>, 'save'>,
  create: () => Promise<Answer>,
): Promise<Answer> {
  await save({ creatingSinceMs: Date.now() });
  return create().catch(async (error: unknown) => {
    // Counted from now, since the request may have left long after the first note.
    await save(isUnsent(error) ? null : { creatingSinceMs: Date.now() });
    throw error;
  });
}

/** What `read` finds in our tables. If a request got no answer, `list` first asks GitHub, until that is settled. */
export async function findCreated<Item>(
  sent: { creatingSinceMs?: number } | null,
  list: () => Promise<void>,
  read: () => Promise<Item[]>,
): Promise<Item[]> {
  const waitMs = (sent?.creatingSinceMs ?? 0) + SETTLED_MS - Date.now();
  if (sent?.creatingSinceMs !== undefined) await list();
  const found = await read();
  if (found.length === 0 && waitMs > 0)
    throw new Postponed('An earlier request to create it may still arrive', waitMs);
  return found;
}

export const unlessDeleted = (error: unknown) => {
  if (!isRefusal(error, 404, 410)) throw error;
  return undefined;
};
