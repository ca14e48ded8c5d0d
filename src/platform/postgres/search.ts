import type { Page, PageRequest } from '../paging.js';
import type { Sql } from './database.js';
import { selectPage, type Listing } from './page.js';

export interface Search {
  /** It has an index on `hookwarden_words`. */
  column: string;
  /** The condition for a number, with `?` for it. */
  number: string;
  /** The condition for what stands before `#42`, with `?` for it. */
  before: string;
}

/** Scripts that put no space between words. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** SQL with `?` for `q`. No index helps with `text`, which may stand anywhere in a word. */
export function searchCondition(
  search: Search,
  q: string,
): { condition: string; kind: 'number' | 'words' | 'text' } {
  const [, before, sign, digits] = /^(?:([\w./-]+) ?(?=#))?(#?)(\d{1,18})$/.exec(q) ?? [];
  // Only digits get into the text of the query.
  const byNumber = digits === undefined ? undefined : search.number.replaceAll('?', digits);
  if (sign) {
    const place =
      before === undefined
        ? '?::text IS NOT NULL'
        : search.before.replaceAll('?', `rtrim(split_part(?, '#', 1))`);
    return { kind: 'number', condition: `${place} AND (${String(byNumber)})` };
  }
  const { column } = search;
  if (UNSPACED.test(q))
    return {
      kind: 'text',
      condition: `CASE WHEN octet_length(${column}) > length(${column}) THEN NOT EXISTS (
        SELECT FROM unnest(tsvector_to_array(hookwarden_words(?))) word WHERE strpos(hookwarden_lower(${column}) COLLATE "C", word) = 0) ELSE false END`,
    };
  const byWords = `hookwarden_words(${column}) @@ hookwarden_word_starts(?)`;
  return {
    kind: 'words',
    condition: byNumber === undefined ? byWords : `${byWords} OR ${byNumber}`,
  };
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
  const { condition: matches, kind } = searchCondition(search, q);
  const narrowed = (condition: string, more?: Partial<Listing>) =>
    selectPage<Item>(sql, { ...listing, where: [...listing.where, [condition, q]], ...more }, page);
  // Adding to the time keeps the planner off the index that gives the order.
  const sorted = {
    orderBy: listing.orderBy.map((part, index) => (index === 0 ? `${part} + interval '0'` : part)),
  };
  if (kind === 'number') return narrowed(matches, sorted);
  if (kind === 'text') return narrowed(matches);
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
