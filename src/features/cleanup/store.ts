import { unlockedRows } from '../../platform/postgres/claim.js';
import { countRows } from '../../platform/postgres/count.js';
import type { Sql } from '../../platform/postgres/database.js';

/** Rows that may go once they are older than a time, which is `$1`. */
const EXPIRING = {
  deliveries: {
    table: 'github_deliveries',
    where: `received_at < $1 AND state IN ('applied', 'dead') AND NOT EXISTS (
      SELECT FROM forwards f WHERE f.delivery_id = github_deliveries.id
        AND (f.state = 'pending' OR (f.state = 'set_aside' AND f.finished_at >= $1)))`,
  },
  missedDeliveries: {
    table: 'github_missed_deliveries',
    where: `found_at < $1 AND state <> 'pending'`,
  },
  issueEvents: { table: 'issue_outbox', where: 'created_at < $1' },
  workerRuns: { table: 'worker_runs', where: 'started_at < $1' },
  deletedRuns: { table: 'github_deleted_runs', where: 'deleted_at < $1' },
  reruns: { table: 'github_run_reruns', where: 'requested_at < $1' },
  finishedRuns: {
    table: 'github_workflow_runs',
    where: `status = 'completed' AND updated_at < $1`,
  },
  finishedJobs: { table: 'runner_jobs', where: `status = 'completed' AND updated_at < $1` },
} as const;

export type Expiring = keyof typeof EXPIRING;

/** One small batch, so that no lock is held for long. Returns how many rows went. */
export async function deleteExpired(
  sql: Sql,
  kind: Expiring,
  before: Date,
  limit: number,
): Promise<number> {
  const { table, where } = EXPIRING[kind];
  const rows = await sql.query(
    `DELETE FROM ${table} WHERE ${unlockedRows(table, 'ctid', where, '$2')} RETURNING 1`,
    [before, limit],
  );
  return rows.length;
}

export function countExpired(sql: Sql, kind: Expiring, before: Date): Promise<number> {
  const { table, where } = EXPIRING[kind];
  return countRows(sql, `${table} WHERE ${where}`, [before]);
}
