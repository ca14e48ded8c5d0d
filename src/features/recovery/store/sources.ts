import type { Sql } from '../../../platform/postgres/database.js';

export interface LogPosition {
  source: string;
  startsAt: Date;
  checkedUntil: Date | null;
  scanBeganAt: Date | null;
  scanCursor: string | null;
}

// A source that joins later starts at the last scan that ran without it. Until then its hook may
// have pointed at another receiver, which has handled those events. GitHub's times are whole seconds.
const NEW_SOURCE_START = `date_trunc('second', greatest(
  (SELECT installed_at FROM github_hook_check),
  (SELECT max(checked_until) FROM github_hook_sources)))`;

/** Fixes where new sources start, whether or not their first scan succeeds. */
export async function registerSources(sql: Sql, sources: string[]): Promise<void> {
  await sql.query(
    `INSERT INTO github_hook_sources (source, starts_at)
     SELECT unnest($1::text[]), ${NEW_SOURCE_START} ON CONFLICT DO NOTHING`,
    [sources],
  );
}

/** The furthest behind comes first. A source with no row gets the position that it would start at. */
export function findLogPositions(sql: Sql, sources: string[]): Promise<LogPosition[]> {
  return sql.query(
    `SELECT source, coalesce(starts_at, ${NEW_SOURCE_START}) AS "startsAt",
       checked_until AS "checkedUntil", pass_began_at AS "scanBeganAt", pass_cursor AS "scanCursor"
     FROM unnest($1::text[]) AS wanted (source) LEFT JOIN github_hook_sources USING (source)
     ORDER BY checked_until NULLS FIRST`,
    [sources],
  );
}

/** Needs no guard: a position says what has been committed, which stays true whoever else wrote. */
export async function saveLogPosition(sql: Sql, position: LogPosition): Promise<void> {
  const { source, checkedUntil, scanBeganAt, scanCursor } = position;
  await sql.query(
    `UPDATE github_hook_sources
     SET checked_until = greatest(checked_until, $2), pass_began_at = $3, pass_cursor = $4
     WHERE source = $1`,
    [source, checkedUntil, scanBeganAt, scanCursor],
  );
}
