import { bullets, card } from '../../platform/pages/blocks.js';
import { html, type Content } from '../../platform/pages/html.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import { link } from '../../platform/pages/values.js';
import type { Page, PageRequest } from '../../platform/paging.js';
import type { Sql } from '../../platform/postgres/database.js';

/** Gives false if nothing matches. */
export type SearchSection = (sql: Sql, words: string) => Promise<Content>;

const SHOWN = 5;

/** The first matches of a list, with a link to the page that has them all. */
export function searchSection<Item>(
  title: string,
  page: string,
  list: (sql: Sql, query: PageRequest) => Promise<Page<Item>>,
  describe: (item: Item) => Content,
  filter = 'q',
): SearchSection {
  return async (sql, words) => {
    const query = { [filter]: words };
    const { items, nextCursor } = await list(sql, { ...query, limit: SHOWN });
    const all = withQuery(path(page), query);
    const more =
      nextCursor !== null && html`<p>${link(all, `All ${title.toLowerCase()} that match`)}</p>`;
    return items.length > 0 && card(title, bullets(items.map(describe)), more);
  };
}
