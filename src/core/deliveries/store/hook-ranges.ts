import type { Sql } from '../../../platform/postgres/database.js';

export async function readHookRanges(sql: Sql): Promise<string[]> {
  const [row] = await sql.query<{ ranges: string[] }>(
    'SELECT ranges::text[] FROM github_hook_ranges',
  );
  return row?.ranges ?? [];
}

/** Of two overlapping runs, the one that asked later wins. */
export async function saveHookRanges(sql: Sql, ranges: string[], fetchedAt: Date): Promise<void> {
  await sql.query(
    `INSERT INTO github_hook_ranges AS stored (ranges, fetched_at) VALUES ($1, $2)
     ON CONFLICT (only_row) DO UPDATE SET ranges = $1, fetched_at = $2 WHERE stored.fetched_at < $2`,
    [ranges, fetchedAt],
  );
}
