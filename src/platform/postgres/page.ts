import { UsageError } from '../errors.js';
import type { Page, PageRequest } from '../paging.js';
import type { Sql } from './database.js';

/** Conditions with `?` for the value. One whose value is undefined is left out. */
export type Conditions = [condition: string, value: unknown][];

/** One list query. All its SQL is written in the store; callers' values travel as parameters. */
export interface Listing {
  select: string;
  from: string;
  where: Conditions;
  /** Expressions that are never null, and unique when taken together. */
  orderBy: string[];
  direction: 'ASC' | 'DESC';
}

/** Pages by key and not by offset, so that rows added meanwhile neither repeat nor hide others. */
export async function selectPage<Item>(
  sql: Sql,
  { select, from, where, orderBy, direction }: Listing,
  { limit, cursor }: PageRequest,
): Promise<Page<Item>> {
  const values: unknown[] = [];
  const bind = (value: unknown) => `$${values.push(value)}`;
  const conditions = where
    .filter(([, value]) => value !== undefined)
    .map(([condition, value]) => {
      const parameter = bind(value);
      return `(${condition.replaceAll('?', () => parameter)})`;
    });
  if (cursor !== undefined) {
    const key = decodeCursor(cursor, orderBy.length).map(bind);
    conditions.push(`(${orderBy.join()}) ${direction === 'ASC' ? '>' : '<'} (${key.join()})`);
  }
  // The key goes through JSON text: a Date would lose its microseconds, and a number its digits.
  const key = orderBy.map((part) => `to_json(${part}) #>> '{}'`).join();
  const rows = await sql.query<Item & { pageKey?: string[] }>(
    `SELECT ${select}, ARRAY[${key}] AS "pageKey" FROM ${from}
     WHERE ${conditions.join(' AND ') || 'true'}
     ORDER BY ${orderBy.map((part) => `${part} ${direction}`).join()}
     LIMIT ${bind(limit + 1)}`,
    values,
  );
  const items = rows.slice(0, limit);
  const lastKey = rows.length > limit ? items.at(-1)?.pageKey : undefined;
  for (const item of items) delete item.pageKey;
  return {
    items,
    nextCursor: lastKey ? Buffer.from(JSON.stringify(lastKey)).toString('base64url') : null,
  };
}

function decodeCursor(cursor: string, length: number): unknown[] {
  let key: unknown;
  try {
    key = JSON.parse(Buffer.from(cursor, 'base64url').toString());
  } catch {
    // Reported below, with every other kind of bad cursor.
  }
  return Array.isArray(key) && key.length === length ? key : refuseCursor();
}

export function refuseCursor(): never {
  throw new UsageError('The cursor is not one from this list. Pass `nextCursor` unchanged.');
}
