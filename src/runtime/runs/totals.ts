import type { Sql } from '../../platform/postgres/database.js';
import type { Run, RunOutcome } from './run.js';

export interface CycleTotal {
  worker: string;
  trigger: Run['trigger'];
  outcome: RunOutcome;
  bucketSeconds: number;
  runs: number;
  seconds: number;
}

/** What `recordRunEnd` has added up since the database was made. */
export function listCycleTotals(sql: Sql): Promise<CycleTotal[]> {
  // The order is fixed, since a float sum that came out smaller would look like a counter reset.
  return sql.query(
    `SELECT worker, trigger, outcome, bucket_seconds AS "bucketSeconds", runs::float8, seconds
     FROM worker_cycle_totals ORDER BY 1, 2, 3, 4`,
  );
}

export function listRepairTotals(
  sql: Sql,
): Promise<{ worker: string; kind: string; repairs: number }[]> {
  return sql.query('SELECT worker, kind, repairs::float8 FROM worker_repair_totals');
}
