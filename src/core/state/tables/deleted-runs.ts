import { unlockedRows } from '../../../platform/postgres/claim.js';
import { countRows } from '../../../platform/postgres/count.js';
import type { Sql } from '../../../platform/postgres/database.js';

/** `kept` is SQL for the runs that are still needed. */
const succeeded = (kept: string[]) =>
  [`status = 'completed' AND conclusion = 'success'`, ...kept].join(' AND NOT ');

/** Deletes one batch of the runs that succeeded, remembers each, and returns how many. */
export async function deleteSucceededRuns(
  sql: Sql,
  limit: number,
  kept: string[] = [],
): Promise<number> {
  const rows = await sql.query(
    `WITH gone AS (
       DELETE FROM github_workflow_runs
       WHERE ${unlockedRows('github_workflow_runs', 'id', succeeded(kept), '$1')}
       RETURNING id, run_attempt
     )
     INSERT INTO github_deleted_runs AS earlier (id, run_attempt) SELECT id, run_attempt FROM gone
     ON CONFLICT (id) DO UPDATE
     SET run_attempt = greatest(earlier.run_attempt, excluded.run_attempt), deleted_at = now()
     RETURNING 1`,
    [limit],
  );
  return rows.length;
}

export function countSucceededRuns(sql: Sql, kept: string[]): Promise<number> {
  return countRows(sql, `github_workflow_runs WHERE ${succeeded(kept)}`);
}

/**
 * Takes back the rows that late events have just written for deleted runs. A later attempt is new,
 * and stays. A check before the write would miss a deletion that commits between the two.
 */
export async function dropRevivedRuns(sql: Sql, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await sql.query(
    `DELETE FROM github_workflow_runs r USING github_deleted_runs gone
     WHERE gone.id = ANY($1) AND r.id = gone.id AND r.run_attempt <= gone.run_attempt`,
    [ids],
  );
}
