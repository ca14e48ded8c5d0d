import { z } from 'zod';
import type { Sql } from './database.js';
import { selectPage, type Conditions, type Listing, type PageRequest } from './page.js';
import { SEARCH_PARAMETERS, searchPage, type Search } from './search.js';

type Narrow<Value> = (value: Value, sql: Sql) => Conditions | Promise<Conditions>;

interface Filter {
  parameter: z.ZodType;
  narrow: Narrow<never>;
}

/** What a caller may send, and its condition with `?` for the value, or a function that gives some. */
export function filter<Parameter extends z.ZodType>(
  parameter: Parameter,
  condition: string | Narrow<z.output<Parameter>>,
) {
  const narrow: Narrow<z.output<Parameter>> =
    typeof condition === 'string' ? (value) => [[condition, value]] : condition;
  return { parameter, narrow };
}

interface ListDefinition<Item, Filters> extends Pick<Listing, 'from' | 'orderBy' | 'direction'> {
  item: Item;
  /** As for `itemColumns`. */
  computed?: Record<string, string>;
  filters: Filters;
  /** What `q` searches, in a list whose filters include `searchFilters`. Its first key must be a time. */
  search?: Search;
}

/** `page` acts on these two itself. */
export const searchFilters = {
  q: filter(SEARCH_PARAMETERS.q, () => []),
  orderBy: filter(SEARCH_PARAMETERS.orderBy, () => []),
};

/** The type of a list's filters, as the store and the SDK take them. */
export type FilterOf<List extends { filters: z.ZodType }> = z.output<List['filters']>;

/** A list declares its filters once. Its query, its route, its page and its SDK type follow. */
export function defineList<Item extends z.ZodObject, Filters extends Record<string, Filter>>({
  item,
  computed,
  filters,
  search,
  ...listing
}: ListDefinition<Item, Filters>) {
  const select = itemColumns(item, computed);
  const parameters = Object.entries(filters).map(([name, { parameter }]) => [name, parameter]);
  const schema = z.object(
    Object.fromEntries(parameters) as { [Name in keyof Filters]: Filters[Name]['parameter'] },
  );
  return {
    item,
    select,
    filters: schema,

    /** `scope` holds the conditions that are not the caller's to choose. */
    async page(sql: Sql, query: z.output<typeof schema> & PageRequest, scope: Conditions = []) {
      const where = [...scope];
      for (const [name, { narrow }] of Object.entries(filters)) {
        where.push(...(await narrow((query as Record<string, unknown>)[name] as never, sql)));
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
