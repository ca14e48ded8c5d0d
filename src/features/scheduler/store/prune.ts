import { unlockedRows } from '../../../platform/postgres/claim.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { ago } from '../../../platform/postgres/time.js';

/** The most rows of each kind that one call deletes. It is far more than a tick adds. */
const BATCH = '10000';

/** Deletes a batch of old runs and done jobs, and returns how many went. */
export async function pruneHistory(
  sql: Sql,
  { runsMs, jobsMs }: { runsMs: number; jobsMs: number },
): Promise<number> {
  const expire = (table: string, where: string) =>
    `DELETE FROM ${table} WHERE ${unlockedRows(table, 'ctid', where, BATCH)} RETURNING 1`;
  const rows = await sql.query(
    `WITH runs AS (${expire('project_runs', `outcome <> 'running' AND started_at < ${ago('$1')}`)}),
       jobs AS (${expire('project_jobs', `state = 'done' AND finished_at < ${ago('$2')}`)})
     SELECT FROM runs UNION ALL SELECT FROM jobs`,
    [runsMs, jobsMs],
  );
  return rows.length;
}
