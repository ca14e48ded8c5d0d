import type { Expiring } from '../../core/retention.js';
import { unlockedRows } from '../../platform/postgres/claim.js';
import type { Sql } from '../../platform/postgres/database.js';

/** One small batch, so that no lock is held for long. Returns how many rows went. */
export async function deleteExpired(
  sql: Sql,
  { table, where }: Expiring,
  before: Date,
  limit: number,
): Promise<number> {
  const rows = await sql.query(
    `DELETE FROM ${table} WHERE ${unlockedRows(table, 'ctid', where, '$2')} RETURNING 1`,
    [before, limit],
  );
  return rows.length;
}
