import type { Sql } from '../../../platform/postgres/database.js';

/** The first bytes of a delivery's body, without reading the rest. */
export async function readBodyStart(sql: Sql, id: string, bytes: number): Promise<Buffer> {
  const [row] = await sql.query<{ start: Buffer }>(
    'SELECT substring(body FROM 1 FOR $2) AS start FROM github_deliveries WHERE id = $1',
    [id, bytes],
  );
  return row?.start ?? Buffer.alloc(0);
}
