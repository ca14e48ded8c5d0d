import type { Sql } from '../../../platform/postgres/database.js';

/** Of each kind. It is far more than a tick adds. */
const BATCH = 10_000;

/** Deletes a batch of old runs and done jobs, and returns how many went. */
export async function pruneHistory(
  sql: Sql,
  { runsMs, jobsMs }: { runsMs: number; jobsMs: number },
): Promise<number> {
  const expire = (table: string, where: string, age: string) =>
    `DELETE FROM ${table} WHERE ctid = ANY(ARRAY(
       SELECT ctid FROM ${table} WHERE ${where} < now() - ${age} * interval '1 millisecond'
       LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
     )) RETURNING 1`;
  const rows = await sql.query(
    `WITH runs AS (${expire('project_runs', `outcome <> 'running' AND started_at`, '$1')}),
       jobs AS (${expire('project_jobs', `state = 'done' AND finished_at`, '$2')})
     SELECT FROM runs UNION ALL SELECT FROM jobs`,
    [runsMs, jobsMs],
  );
  return rows.length;
}
