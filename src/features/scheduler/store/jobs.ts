import { randomUUID } from 'node:crypto';
import {
  projectJobDetail,
  projectJobFilter,
  projectJobItem,
  type NewJob,
  type ProjectJobDetail,
  type ProjectJobItem,
} from '../../../contracts/projects.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { defineList, itemColumns } from '../../../platform/postgres/list.js';
import { MAY_START } from './hosts.js';
import { PROJECT_NAME, type RunStart } from './runs.js';

export const projectJobList = defineList({
  item: projectJobItem,
  computed: PROJECT_NAME,
  from: 'project_jobs',
  filters: projectJobFilter,
  conditions: {
    state: 'state = ?',
    type: 'type = ?',
  },
  orderBy: ['sequence'],
  direction: 'DESC',
});

const DETAIL = itemColumns(projectJobDetail, { ...PROJECT_NAME, payloadJson: 'payload' });
const DUE = `project_jobs WHERE project_id = $1 AND state = 'queued' AND due_at <= now()`;

/** An id that the project already has gives that job, whatever its type and payload. */
export async function enqueueJob(
  sql: Sql,
  projectId: string,
  { type, id = randomUUID(), payloadJson = '{}' }: NewJob,
): Promise<{ job: ProjectJobItem; added: boolean }> {
  // The idle update makes the statement return the row that is there, even one just committed.
  const [row] = await sql.query(
    `INSERT INTO project_jobs (project_id, id, type, payload) VALUES ($1, $2, $3, $4)
     ON CONFLICT (project_id, id) DO UPDATE SET type = project_jobs.type
     RETURNING ${projectJobList.select}, xmax = 0 AS added`,
    [projectId, id, type, payloadJson],
  );
  const { added, ...job } = row as ProjectJobItem & { added: boolean };
  return { job, added };
}

export async function findJob(sql: Sql, projectId: string, id: string) {
  const text = `SELECT ${DETAIL} FROM project_jobs WHERE project_id = $1 AND id = $2`;
  return (await sql.query<ProjectJobDetail>(text, [projectId, id]))[0];
}

/** Gives a failed job all its attempts again. Undefined for any other. */
export async function retryJob(sql: Sql, projectId: string, id: string) {
  const [row] = await sql.query<ProjectJobItem>(
    `UPDATE project_jobs SET state = 'queued', attempts = 0, due_at = now(), finished_at = NULL
     WHERE project_id = $1 AND id = $2 AND state = 'failed' RETURNING ${projectJobList.select}`,
    [projectId, id],
  );
  return row;
}

export async function hasDueJob(sql: Sql, projectId: string): Promise<boolean> {
  return (await sql.query(`SELECT FROM ${DUE} LIMIT 1`, [projectId])).length > 0;
}

/** Claims the job that has been due longest, and records the start of its attempt. */
export async function startJob(
  sql: Sql,
  { projectId, executorId, runId, dispatchId, startedAt }: RunStart,
) {
  const [row] = await sql.query<{ id: string; type: string; payload: string }>(
    `WITH allowed AS (${MAY_START}), claimed AS (
       UPDATE project_jobs SET state = 'running', attempts = attempts + 1, last_run_id = $3
       WHERE project_id = $1 AND id = (
         SELECT id FROM ${DUE} AND EXISTS (SELECT FROM allowed)
         ORDER BY due_at, sequence LIMIT 1 FOR UPDATE
       ) RETURNING id, type, payload
     ), run AS (
       INSERT INTO project_runs (id, project_id, dispatch_id, job_id, started_at)
       SELECT $3, $1, $4, id, $5 FROM claimed
     )
     SELECT * FROM claimed`,
    [projectId, executorId, runId, dispatchId, startedAt],
  );
  return row;
}

type JobToAlertOn = ProjectJobItem & { projectId: string };

/** Jobs that failed for good and have no alert yet, and those that are done and still have one. */
export function listJobsToAlertOn(sql: Sql): Promise<JobToAlertOn[]> {
  return sql.query(
    `SELECT ${projectJobList.select}, project_id AS "projectId" FROM project_jobs
     WHERE (state = 'failed' AND NOT alerted) OR (state = 'done' AND alerted) LIMIT 500`,
  );
}

export async function markAlerted(sql: Sql, { projectId, id, state }: JobToAlertOn): Promise<void> {
  await sql.query('UPDATE project_jobs SET alerted = $3 WHERE project_id = $1 AND id = $2', [
    projectId,
    id,
    state === 'failed',
  ]);
}
