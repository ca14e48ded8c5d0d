import {
  projectRunFilter,
  projectRunItem,
  type ProjectRunItem,
} from '../../../contracts/projects.js';
import { unlockedRows } from '../../../platform/postgres/claim.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { defineList } from '../../../platform/postgres/list.js';
import type { Conditions } from '../../../platform/postgres/page.js';
import { ago, fromNow } from '../../../platform/postgres/time.js';
import { storableText } from '../../../platform/text/safe-text.js';
import type { DispatchKind } from '../rules/dispatch.js';
import type { CommandResult } from '../rules/result.js';
import { MAY_START } from './hosts.js';

export interface RunStart {
  projectId: string;
  executorId: string;
  runId: string;
  dispatchId: string;
  startedAt: Date;
}

export interface RetryPolicy {
  attempts: number;
  retryDelay: number;
}

export const PROJECT_NAME = { project: '(SELECT name FROM projects p WHERE p.id = project_id)' };

/** The scope of a list of one project's runs or jobs, or without an id of all. */
export const ofProject = (id: string | undefined): Conditions => [['project_id = ?', id]];

export const projectRunList = defineList({
  item: projectRunItem,
  computed: PROJECT_NAME,
  from: 'project_runs',
  filters: projectRunFilter,
  conditions: {
    task: 'task = ?',
    jobId: 'job_id = ?',
    outcome: 'outcome = ?',
  },
  orderBy: ['started_at', 'id'],
  direction: 'DESC',
});

/** Records a start, unless the task has had one since `lastStartedAt`. Only then may it run. */
export async function startTask(
  sql: Sql,
  { projectId, executorId, runId, dispatchId, startedAt }: RunStart,
  task: string,
  lastStartedAt: Date | null,
): Promise<boolean> {
  const rows = await sql.query(
    `WITH allowed AS (${MAY_START}), started AS (
       INSERT INTO project_tasks AS t (project_id, task, last_started_at, last_run_id)
       SELECT id, $6, $5, $3 FROM allowed
       ON CONFLICT (project_id, task) DO UPDATE SET last_started_at = $5, last_run_id = $3
       WHERE t.last_started_at = $7 RETURNING project_id
     )
     INSERT INTO project_runs (id, project_id, dispatch_id, task, started_at)
     SELECT $3, project_id, $4, $6, $5 FROM started RETURNING 1`,
    [projectId, executorId, runId, dispatchId, startedAt, task, lastStartedAt],
  );
  return rows.length > 0;
}

/** Ends a run, and with it its task's or its job's. A run that has already ended stays as it is. */
export async function finishRun(
  sql: Sql,
  runId: string,
  result: CommandResult,
  { attempts, retryDelay }: RetryPolicy,
): Promise<void> {
  const { outcome, durationMs, exitCode, detail, output, outputTruncated } = result;
  await sql.query(
    `WITH project AS (
       -- Locked first, as a removal does, which would otherwise deadlock with this.
       SELECT p.id FROM projects p JOIN project_runs r ON p.id = project_id
       WHERE r.id = $1 FOR KEY SHARE OF p
     ), run AS (
       UPDATE project_runs SET outcome = $2, duration_ms = $3, exit_code = $4, detail = $5,
         output = $6, output_truncated = $7
       WHERE id = $1 AND outcome = 'running' AND project_id = (SELECT id FROM project) RETURNING *
     ), task AS (
       UPDATE project_tasks t SET failure = CASE WHEN $2 <> 'succeeded' THEN $5 END FROM run
       WHERE (t.project_id, t.task, last_run_id) = (run.project_id, run.task, run.id)
         AND $2 <> 'cancelled'
     )
     UPDATE project_jobs j SET
       state = CASE WHEN $2 = 'succeeded' THEN 'done' WHEN attempts >= $8 THEN 'failed'
         ELSE 'queued' END,
       finished_at = CASE WHEN $2 = 'succeeded' OR attempts >= $8 THEN now() END,
       last_error = CASE WHEN $2 <> 'succeeded' THEN $5 END,
       due_at = CASE WHEN $2 IN ('failed', 'timed_out')
         THEN ${fromNow('attempts * $9::float8')} ELSE due_at END
     FROM run WHERE (j.project_id, j.id, last_run_id) = (run.project_id, run.job_id, run.id)`,
    [
      runId,
      outcome,
      durationMs,
      exitCode,
      storableText(detail),
      storableText(output),
      outputTruncated,
      attempts,
      retryDelay,
    ],
  );
}

export function listOpenRuns(
  sql: Sql,
  { host, projectId, kind }: { host: string; projectId?: string; kind?: DispatchKind },
): Promise<{ id: string }[]> {
  return sql.query(
    `SELECT r.id FROM project_runs r JOIN projects p ON p.id = project_id
     WHERE outcome = 'running' AND host = $1
       AND ($2::bigint IS NULL OR (p.id = $2 AND (task IS NULL) = ($3 = 'jobs')))`,
    [host, projectId, kind],
  );
}

/** The open runs on hosts that have no executor, which would otherwise close them. */
export function listUnservedRuns(
  sql: Sql,
): Promise<{ id: string; project: string; kind: DispatchKind; dispatchId: string }[]> {
  return sql.query(
    `SELECT r.id, p.name AS project, dispatch_id AS "dispatchId",
       CASE WHEN task IS NULL THEN 'jobs' ELSE 'schedule' END AS kind
     FROM project_runs r JOIN projects p ON p.id = project_id
     WHERE outcome = 'running' AND NOT EXISTS (
       SELECT FROM scheduler_hosts h WHERE h.host = p.host AND lease_until > now())`,
  );
}

export function listDispatchRuns(
  sql: Sql,
  projectId: string,
  dispatchId: string,
): Promise<ProjectRunItem[]> {
  return sql.query(
    `SELECT ${projectRunList.select} FROM project_runs WHERE project_id = $1 AND dispatch_id = $2
     ORDER BY started_at`,
    [projectId, dispatchId],
  );
}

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
