import type { Sql } from '../../../platform/postgres/database.js';
import { newest, type Snapshot } from '../snapshots/version.js';

/**
 * Writes the snapshots that are newer than their rows, and returns the ids of those rows.
 * A snapshot's keys are the columns. Rows are written in order of id, so batches do not deadlock.
 * The columns in `onlyIfNew` are left alone in a row that exists.
 */
export async function upsertNewest(
  sql: Sql,
  table: string,
  snapshots: Snapshot[],
  onlyIfNew: string[] = [],
): Promise<string[]> {
  const rows = newest(snapshots);
  if (rows[0] === undefined) return [];
  const columns = Object.keys(rows[0]);
  const assignments = columns
    .filter((column) => !onlyIfNew.includes(column))
    .map((column) => `${column} = excluded.${column}`);
  // ON CONFLICT locks even a row that it leaves alone. The first WHERE spares those, or every
  // batch would queue for a busy repository's row. Only the second holds against a racing writer.
  const written = await sql.query<{ id: string }>(
    `INSERT INTO ${table} AS stored (${columns.join()})
     SELECT ${columns.join()} FROM json_populate_recordset(NULL::${table}, $1) AS incoming
     WHERE version > coalesce((SELECT version FROM ${table} WHERE id = incoming.id), '')
     ORDER BY id
     ON CONFLICT (id) DO UPDATE SET ${assignments.join()}, updated_at = now()
     WHERE excluded.version > stored.version
     RETURNING id`,
    [JSON.stringify(rows)],
  );
  return written.map(({ id }) => id);
}
