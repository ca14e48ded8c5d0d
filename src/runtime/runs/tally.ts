import { SECOND } from '../../platform/duration.js';
import type { RunResult } from './run.js';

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
