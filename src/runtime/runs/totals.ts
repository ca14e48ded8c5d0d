import { SECOND } from '../../platform/duration.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Run, RunOutcome, RunResult } from './run.js';

/** From a pass that finds nothing to do, to a doubled consume window and beyond. */
export const CYCLE_BUCKETS_SECONDS = [0.1, 0.5, 1, 5, 15, 60, 180, 330, 660, 1800];

/** A run, with what it adds to the counters. */
export interface TalliedRun extends RunResult {
  seconds: number;
  /** Null if it took longer than the largest bucket. */
  bucketSeconds: number | null;
  repairs: Record<string, number>;
}

/** `reported` comes from the run's event, which lacks its counts if the run failed early. */
export function tallyRun(run: RunResult, reported: Record<string, unknown> = {}): TalliedRun {
  const seconds = Math.max(0, Date.parse(run.finishedAt) - Date.parse(run.startedAt)) / SECOND;
  const repairs = Object.entries(run.dryRun ? {} : reported).filter(
    (entry): entry is [string, number] => Number.isSafeInteger(entry[1]) && Number(entry[1]) > 0,
  );
  return {
    ...run,
    seconds,
    bucketSeconds: CYCLE_BUCKETS_SECONDS.find((bound) => seconds <= bound) ?? null,
    repairs: Object.fromEntries(repairs),
  };
}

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
