import { SECOND } from '../../../platform/duration.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { newest, type Snapshot } from '../snapshots/version.js';

export interface UpsertOptions<Row> {
  /** The primary key, if that is not `id` alone. */
  key?: (keyof Row & string)[];
  /** Columns that are left alone in a row that exists. */
  onlyIfNew?: string[];
  /** Further assignments to a row that is replaced. They may use `stored` and `excluded`. */
  alsoSet?: string[];
}

export const tuple = (row: string, columns: string[]) =>
  `(${columns.map((column) => `${row}.${column}`).join()})`;

/**
 * Writes the snapshots that are newer than their rows, and returns the ids of those rows.
 * A snapshot's keys are the columns. Rows are written in order of id, so batches do not deadlock.
 */
export async function upsertNewest<Row extends Snapshot>(
  sql: Sql,
  table: string,
  snapshots: Row[],
  { key, onlyIfNew = [], alsoSet = [] }: UpsertOptions<Row> = {},
): Promise<string[]> {
  const rows = newest(snapshots, key && ((row) => key.map((column) => row[column]).join()));
  if (rows[0] === undefined) return [];
  const keys = key ?? ['id'];
  const columns = Object.keys(rows[0]);
  const assignments = columns
    .filter((column) => !onlyIfNew.includes(column))
    .map((column) => `${column} = excluded.${column}`);
  // ON CONFLICT locks even a row that it leaves alone. The first WHERE spares those, or every
  // batch would queue for a busy repository's row. Only the second holds against a racing writer.
  const written = await sql.query<{ id: string }>(
    `INSERT INTO ${table} AS stored (${columns.join()})
     SELECT ${columns.join()} FROM json_populate_recordset(NULL::${table}, $1) AS incoming
     WHERE version > coalesce((SELECT version FROM ${table} WHERE (${keys.join()}) = ${tuple('incoming', keys)}), '')
     ORDER BY ${keys.join()}
     ON CONFLICT (${keys.join()}) DO UPDATE SET ${[...assignments, ...alsoSet].join()}, updated_at = now()
     WHERE excluded.version > stored.version
     RETURNING id`,
    [JSON.stringify(rows)],
  );
  return written.map(({ id }) => id);
}

/**
 * Makes rows say what GitHub answered, whatever their versions, unless an event has written them since
 * `askedAt`. The greater version stays, so that a late event cannot undo it. Returns the ids of the rows
 * that changed. Follow it with `upsertNewest`, for the rows that are new or had such an event.
 */
export async function overwriteWithAnswers(
  sql: Sql,
  table: string,
  answers: Snapshot[],
  askedAt: Date,
  kept: string[] = [],
): Promise<string[]> {
  if (answers[0] === undefined) return [];
  const columns = Object.keys(answers[0]).filter((it) => !['id', 'version', ...kept].includes(it));
  const differs = `${tuple('t', columns)} IS DISTINCT FROM ${tuple('a', columns)}`;
  const rows = await sql.query<{ id: string }>(
    `UPDATE ${table} t
     SET (${columns.join()}) = ${tuple('a', columns)}, version = greatest(t.version, a.version), updated_at = now()
     FROM json_populate_recordset(NULL::${table}, $1) a
     WHERE t.id = a.id AND t.updated_at < $2 AND ${differs} RETURNING t.id`,
    [JSON.stringify(newest(answers)), askedAt],
  );
  return rows.map(({ id }) => id);
}

/** GitHub's lists may lag behind its events, so a row that is this new stays although it is not listed. */
export const LISTING_LAG_MS = 30 * SECOND;
