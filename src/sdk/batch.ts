import { MAX_CLAIM_LIMIT } from '../contracts/claims.js';

/** So that a full batch stays under the limit of a request's body. */
const MAX_ITEM_CHARS = 2500;

interface Item {
  id: string;
  claimToken: string;
}

/**
 * Calls that handlers make in the same turn of the event loop share one request, and one commit. What
 * that leaves undone, for whatever reason, is sent alone, so each caller gets its own error.
 */
export function createBatcher<Sent extends Item>(
  sendAll: (items: Sent[]) => Promise<{ done: string[] }>,
  sendOne: (item: Sent) => Promise<unknown>,
): (item: Sent) => Promise<unknown> {
  let open: { items: Map<string, Sent>; done: Promise<string[]> } | undefined;

  function start() {
    const items = new Map<string, Sent>();
    const done = new Promise((resolve) => setImmediate(resolve)).then(async () => {
      if (open?.items === items) open = undefined;
      return items.size > 1 ? (await sendAll([...items.values()])).done : [];
    });
    return { items, done: done.catch(() => []) };
  }

  return async (item) => {
    if (JSON.stringify(item).length > MAX_ITEM_CHARS) return sendOne(item);
    if (!open || open.items.size === MAX_CLAIM_LIMIT || open.items.has(item.id)) open = start();
    open.items.set(item.id, item);
    return (await open.done).includes(item.claimToken) || sendOne(item);
  };
}
