import { SECOND } from '../../../platform/duration.js';

export const PER_PAGE = 100;

/** An entry of GitHub's list of issues, which has the pull requests too. */
export interface Listed {
  updated_at: string;
}

export interface Source<Item extends Listed> {
  /** The page of those updated last, or undefined if it still has this ETag. */
  newest(
    etag: string | null,
  ): Promise<{ items: Item[]; etag: string | null; serverTimeMs: number } | undefined>;
  /** A page of those updated since a time, oldest first. */
  since(timeMs: number | null, page: number): Promise<Item[]>;
  /** Writes the items and the position in one transaction. */
  save(items: Item[], cursorMs: number | null, etag: string | null): Promise<void>;
}

export interface Position {
  cursorMs: number | null;
  etag: string | null;
}

const timeOf = (item: Listed | undefined) => (item ? Date.parse(item.updated_at) : null);

/**
 * Reads what has changed. One conditional request for the newest page settles most polls: nothing
 * changed, or all that did is on it. `overlapMs` is for changes that show in the list late.
 */
export async function poll<Item extends Listed>(
  source: Source<Item>,
  { cursorMs, etag }: Position,
  { overlapMs, hasTime }: { overlapMs: number; hasTime: () => boolean },
): Promise<void> {
  const newest = await source.newest(etag);
  if (!newest) return;
  const newestMs = timeOf(newest.items[0]);
  const fromMs = cursorMs === null ? null : cursorMs - overlapMs;
  if (
    newest.items.length < PER_PAGE ||
    (fromMs !== null && (timeOf(newest.items.at(-1)) ?? 0) < fromMs)
  ) {
    return source.save(newest.items, newestMs, newest.etag);
  }

  if (!(await catchUp(source, fromMs, hasTime, cursorMs))) return;
  // While the newest second lasts, more can join it beyond this page and leave the ETag as it is.
  const settled = newest.serverTimeMs - (newestMs ?? 0) >= 2 * SECOND;
  await source.save([], newestMs, settled ? newest.etag : null);
}

/**
 * Page numbers shift when an issue is updated, so this asks for the first page since a time, and
 * then moves the time. Returns false if it ran out of time; the cursor has moved even so.
 */
async function catchUp<Item extends Listed>(
  source: Source<Item>,
  startMs: number | null,
  hasTime: () => boolean,
  cursorMs: number | null,
): Promise<boolean> {
  for (let fromMs = startMs; ;) {
    // A second earlier, since GitHub does not say whether `since` includes its own second.
    const read = (page: number) => source.since(fromMs === null ? null : fromMs - SECOND, page);
    let page = 1;
    let items = await read(page);
    // More than a page within one second: only page numbers can get past that. Issues can leave
    // that second but not join it, so they move only towards the first page. Reading the pages
    // before this one again, from last to first, therefore misses none.
    while (items.length === PER_PAGE && fromMs !== null && (timeOf(items.at(-1)) ?? 0) <= fromMs)
      items = await read(++page);
    const earlier: Item[] = [];
    while (--page > 0) earlier.unshift(...(await read(page)));

    const lastMs = timeOf(items.at(-1));
    await source.save([...earlier, ...items], lastMs, null);
    if (items.length < PER_PAGE) return true;
    // Stopping inside the overlap would leave the next poll where this one began.
    if (!hasTime() && (lastMs ?? 0) > (cursorMs ?? 0)) return false;
    fromMs = lastMs;
  }
}
