import type { Sql } from './database.js';

/** By the clock that dates the rows. */
export async function databaseNow(sql: Sql): Promise<Date> {
  const [row] = await sql.query<{ now: Date }>('SELECT now()');
  return row?.now ?? new Date();
}
