import { runFilter, runItem, type RunFilter, type RunItem } from '../../contracts/worker-runs.js';
import type { Page, PageRequest } from '../../platform/paging.js';
import type { Sql } from '../../platform/postgres/database.js';
import { defineList } from '../../platform/postgres/list.js';
import { storableJson } from '../../platform/text/safe-text.js';
import type { Run, RunLogEvent } from './run.js';
import type { TalliedRun } from './totals.js';

export interface RunRecord extends RunItem {
  event: RunLogEvent | null;
}

/** A workflow has one run at a time, so an older one of its own that is still open never ended. */
export async function recordRunStart(sql: Sql, run: Run): Promise<void> {
  await sql.query(
    `WITH abandoned AS (
       UPDATE worker_runs SET outcome = 'interrupted'
       WHERE workflow_id = $6 AND outcome = 'running' AND started_at < $7 AND id <> $1
     )
     INSERT INTO worker_runs (id, worker, repository, trigger, dry_run, workflow_id, started_at)
     VALUES ($1, $2, $3, $4, $5, $6, $7)
     -- A one-off run that was taken over begins again under its id.
     ON CONFLICT (id) DO UPDATE SET outcome = 'running', started_at = excluded.started_at
     WHERE worker_runs.finished_at IS NULL`,
    [run.runId, run.worker, run.repository, run.trigger, run.dryRun, run.workflowId, run.startedAt],
  );
}

export function listOpenRuns(
  sql: Sql,
): Promise<{ runId: string; workflowId: string; startedAt: Date }[]> {
  return sql.query(
    `SELECT id AS "runId", workflow_id AS "workflowId", started_at AS "startedAt"
     FROM worker_runs WHERE outcome = 'running'`,
  );
}

/** If a run's result arrives after all, it replaces this outcome. */
export async function interruptRuns(
  sql: Sql,
  runs: { runId: string; startedAt: Date }[],
): Promise<void> {
  await sql.query(
    `UPDATE worker_runs SET outcome = 'interrupted'
     WHERE outcome = 'running' AND (id, date_trunc('milliseconds', started_at)) IN (SELECT * FROM unnest($1::uuid[], $2::timestamptz[]))`,
    [runs.map(({ runId }) => runId), runs.map(({ startedAt }) => startedAt)],
  );
}

/**
 * Also inserts a run whose start could not be recorded. Only the statement that closes a run's row
 * adds it to the totals, so a retry counts nothing, even beside the first attempt.
 */
export async function recordRunEnd(sql: Sql, runs: TalliedRun[]): Promise<void> {
  await sql.query(
    `WITH given AS (
       SELECT * FROM jsonb_to_recordset($1) AS r(
         "runId" uuid, worker text, repository text, trigger text, "dryRun" boolean,
         "workflowId" text, "startedAt" timestamptz, "finishedAt" timestamptz, outcome text,
         event jsonb, failure jsonb, seconds float8, "bucketSeconds" float8, repairs jsonb)
     ), closed AS (
       INSERT INTO worker_runs (id, worker, repository, trigger, dry_run, workflow_id, started_at,
                                finished_at, outcome, event, error, error_class)
       SELECT "runId", worker, repository, trigger, "dryRun", "workflowId", "startedAt",
              "finishedAt", outcome, event, failure ->> 'message', failure ->> 'errorClass'
       FROM given
       ON CONFLICT (id) DO UPDATE SET
         finished_at = excluded.finished_at, outcome = excluded.outcome, event = excluded.event,
         error = excluded.error, error_class = excluded.error_class
       WHERE worker_runs.finished_at IS NULL
       RETURNING id
     ), uncounted AS (
       SELECT given.* FROM given JOIN closed ON id = "runId"
     ), cycles AS (
       INSERT INTO worker_cycle_totals AS total (worker, trigger, outcome, bucket_seconds, runs, seconds)
       SELECT worker, trigger, outcome, coalesce("bucketSeconds", 'Infinity'), count(*), sum(seconds)
       FROM uncounted GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
       ON CONFLICT (worker, trigger, outcome, bucket_seconds) DO UPDATE
       SET runs = total.runs + excluded.runs, seconds = total.seconds + excluded.seconds
     )
     INSERT INTO worker_repair_totals AS total (worker, kind, repairs)
     SELECT worker, key, sum(value::bigint)
     FROM uncounted, jsonb_each_text(repairs) GROUP BY 1, 2 ORDER BY 1, 2
     ON CONFLICT (worker, kind) DO UPDATE SET repairs = total.repairs + excluded.repairs`,
    [storableJson(runs)],
  );
}

export const runList = defineList({
  item: runItem,
  computed: { runId: 'id' },
  from: 'worker_runs',
  filters: runFilter,
  conditions: {
    runId: 'id = ?',
    outcome: 'outcome = ?',
    trigger: 'trigger = ?',
    repository: 'repository = lower(?)',
  },
  orderBy: ['started_at', 'id'],
  direction: 'DESC',
});

export function listRuns(sql: Sql, worker: string, query: RunFilter & PageRequest) {
  return runList.page(sql, query, [['worker = ?', worker]]) as Promise<Page<RunRecord>>;
}

export async function lastFinishedRun(
  sql: Sql,
  { worker, repository }: Pick<Run, 'worker' | 'repository'>,
) {
  const [run] = await sql.query<RunRecord>(
    `SELECT ${runList.select} FROM worker_runs
     WHERE worker = $1 AND repository IS NOT DISTINCT FROM $2 AND finished_at IS NOT NULL
     ORDER BY started_at DESC LIMIT 1`,
    [worker, repository],
  );
  return run;
}

/** The runs outside a loop that are under way. */
export function listOneOffRuns(sql: Sql, worker?: string): Promise<RunRecord[]> {
  return sql.query(
    `SELECT ${runList.select} FROM worker_runs
     WHERE outcome = 'running' AND trigger = 'once' AND worker = coalesce($1, worker) ORDER BY started_at LIMIT 50`,
    [worker],
  );
}
