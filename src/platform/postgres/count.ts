import type { Sql } from './database.js';

/** `from` is all that follows FROM. */
export async function countRows(sql: Sql, from: string, values?: unknown[]): Promise<number> {
  const [row] = await sql.query<{ count: number }>(`SELECT count(*)::int FROM ${from}`, values);
  return row?.count ?? 0;
}
