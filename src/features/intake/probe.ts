import type { Sql } from '../../platform/postgres/database.js';

/** An insert of no rows meets what a real one would: a missing table, a lock, a read-only server. */
export async function checkDeliveriesWritable(sql: Sql): Promise<void> {
  await sql.query(`INSERT INTO github_deliveries (id, event) SELECT '', '' WHERE false`);
}
