import type { Sql } from '../../../platform/postgres/database.js';

/** The first bytes of a delivery's body, without reading the rest. */
export async function readBodyStart(sql: Sql, id: string, bytes: number): Promise<Buffer> {
  const [row] = await sql.query<{ start: Buffer }>(
    'SELECT substring(body FROM 1 FOR $2) AS start FROM github_deliveries WHERE id = $1',
    [id, bytes],
  );
  return row?.start ?? Buffer.alloc(0);
}

export const SLICE_BYTES = 1024 * 1024;

/** In slices, since the driver would hold a whole body several times over, as hexadecimal text. */
export async function readBody(
  sql: Sql,
  { id, bytes }: { id: string; bytes: number },
): Promise<Buffer | undefined> {
  const body = Buffer.allocUnsafe(bytes);
  for (let start = 0; start < bytes; start += SLICE_BYTES) {
    const [row] = await sql.query<{ slice: Buffer }>(
      'SELECT substring(body FROM $2 FOR $3) AS slice FROM github_deliveries WHERE id = $1 AND octet_length(body) = $4',
      [id, start + 1, SLICE_BYTES, bytes],
    );
    if (!row) return undefined;
    row.slice.copy(body, start);
  }
  return body;
}
