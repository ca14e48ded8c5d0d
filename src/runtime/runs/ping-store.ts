import type { Sql } from '../../platform/postgres/database.js';
import { ago } from '../../platform/postgres/time.js';
import type { Run } from './run.js';

/** True for one run in `intervalMs`, and again for that run if its activity is retried. */
export async function claimPingedRun(sql: Sql, run: Run, intervalMs: number): Promise<boolean> {
  const rows = await sql.query(
    `INSERT INTO worker_pings AS p (worker, run_id, started_at) VALUES ($1, $2, now())
     ON CONFLICT (worker) DO UPDATE SET run_id = $2, started_at = now()
     WHERE p.run_id = $2 OR p.started_at <= ${ago('$3')}
     RETURNING 1`,
    [run.worker, run.runId, intervalMs],
  );
  return rows.length > 0;
}

/** Records how a run ended, and returns how the one before it did. */
export async function swapEndPing(sql: Sql, worker: string, kind: string): Promise<string | null> {
  const [row] = await sql.query<{ previous: string | null }>(
    `INSERT INTO worker_pings (worker, last_end) VALUES ($1, $2)
     ON CONFLICT (worker) DO UPDATE SET last_end = $2
     RETURNING (SELECT last_end FROM worker_pings WHERE worker = $1) AS previous`,
    [worker, kind],
  );
  return row?.previous ?? null;
}
