import { z } from 'zod';
import type { PageRequest } from '../paging.js';
import type { Sql } from './database.js';
import { selectPage, type Conditions, type Listing } from './page.js';
import { searchPage, type Search } from './search.js';

/** SQL with `?` for the value, or a function that gives such conditions. */
export type Condition<Value, Query = unknown> =
  string | ((value: Value, sql: Sql, query: Query) => Conditions | Promise<Conditions>);

interface ListDefinition<Item, Filters extends z.ZodObject> extends Pick<
  Listing,
  'from' | 'orderBy' | 'direction'
> {
  item: Item;
  /** As for `itemColumns`. */
  computed?: Record<string, string>;
  /** What a caller may send. */
  filters: Filters;
  /** One for each filter. `page` acts on those of a search itself. */
  conditions: NoInfer<{
    [Name in Exclude<keyof z.output<Filters>, 'q' | 'orderBy'>]: Condition<
      z.output<Filters>[Name],
      z.output<Filters>
    >;
  }>;
  /** What `q` searches. The list's first key must be a time. */
  search?: Search;
}

/** A list's query, its route and its page follow from this. */
export function defineList<Item extends z.ZodObject, Filters extends z.ZodObject>({
  item,
  computed,
  filters,
  conditions,
  search,
  ...listing
}: ListDefinition<Item, Filters>) {
  const select = itemColumns(item, computed);
  return {
    item,
    select,
    filters,

    /** `scope` holds the conditions that are not the caller's to choose. */
    page: async (sql: Sql, query: z.output<Filters> & PageRequest, scope: Conditions = []) => {
      const where = [...scope];
      for (const [name, condition] of Object.entries(
        conditions as Record<string, Condition<unknown>>,
      )) {
        const value = (query as Record<string, unknown>)[name];
        if (typeof condition === 'string') where.push([condition, value]);
        else where.push(...(await condition(value, sql, query)));
      }
      const { q, orderBy } = query as { q?: string; orderBy?: string };
      const whole: Listing = { ...listing, select, where };
      if (search && orderBy === 'oldest') whole.direction = 'ASC';
      return search && q
        ? searchPage<z.output<Item>>(sql, whole, search, q, query)
        : selectPage<z.output<Item>>(sql, whole, query);
    },

    async find(sql: Sql, id: string): Promise<z.output<Item> | undefined> {
      const query = `SELECT ${select} FROM ${listing.from} WHERE id = $1`;
      return (await sql.query<z.output<Item>>(query, [id]))[0];
    },
  };
}

/** The SELECT list for an API item. A field is the column of the same name, unless `computed`. */
export function itemColumns(item: z.ZodObject, computed: Record<string, string> = {}): string {
  return Object.keys(item.shape)
    .map((field) => {
      const column = field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
      return `${computed[field] ?? column} AS "${field}"`;
    })
    .join();
}
