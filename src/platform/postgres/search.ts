import type { Page, PageRequest } from '../paging.js';
import type { Sql } from './database.js';
import { selectPage, type Listing } from './page.js';

export interface Search {
  /** It has an index on `hookwarden_words`. */
  column: string;
  /** The condition for a number, with `?` for it. */
  number: string;
}

/** If a page's worth of matches is among this many rows, reading on in order is quicker than the index. */
const SAMPLE_ROWS = 2000;

/**
 * A common word is found soonest by reading rows in order, and a rare one by its index. PostgreSQL
 * cannot tell which a word's beginning is, and the wrong choice takes seconds. So a sample decides.
 */
export async function searchPage<Item>(
  sql: Sql,
  listing: Listing,
  search: Search,
  q: string,
  page: PageRequest,
): Promise<Page<Item>> {
  const [, sign, digits] = /^(#?)(\d{1,18})$/.exec(q) ?? [];
  // Only digits get into the text of the query.
  const byNumber = digits === undefined ? undefined : search.number.replaceAll('?', digits);
  const byWords = `hookwarden_words(${search.column}) @@ hookwarden_word_starts(?)`;
  const narrowed = (condition: string, more?: Partial<Listing>) =>
    selectPage<Item>(sql, { ...listing, where: [...listing.where, [condition, q]], ...more }, page);
  // Adding to the time keeps the planner off the index that gives the order.
  const sorted = {
    orderBy: listing.orderBy.map((part, index) => (index === 0 ? `${part} + interval '0'` : part)),
  };
  if (sign) return narrowed(`?::text IS NOT NULL AND (${String(byNumber)})`, sorted);

  const matches = byNumber === undefined ? byWords : `${byWords} OR ${byNumber}`;
  const sample = await selectPage<{ isMatch: boolean | null }>(
    sql,
    {
      ...listing,
      select: `(${matches.replace('?', '$1')}) AS "isMatch"`,
      where: [['?::text IS NOT NULL', q], ...listing.where],
    },
    { ...page, limit: SAMPLE_ROWS },
  );
  const isCommon = sample.items.filter(({ isMatch }) => isMatch).length > page.limit;
  return isCommon || sample.nextCursor === null
    ? narrowed(`coalesce(${matches}, false)`)
    : narrowed(matches, sorted);
}
