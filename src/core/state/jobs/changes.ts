import type { Sql } from '../../../platform/postgres/database.js';
import { storableJson } from '../../../platform/text/safe-text.js';
import type { RunnerJobSnapshot } from '../snapshots/runner-job.js';
import { displace, hasStarted, type Started } from './displaced.js';
import { afterEvents, newJob } from './events.js';
import type { Job, JobCause, JobChange } from './job.js';

// Every write to `runner_jobs` is in this file. Each is one statement with its history.

export const JOB = `j.id, j.revision, j.version, j.status, j.conclusion, j.github_status, j.run_attempt,
  j.lower_labels, j.enqueued_at, j.started_at, j.claim_token, j.claimed_by, j.claimed_at, j.claim_count, j.approved_at,
  j.running_at, j.maybe_waiting, j.suspected_at, j.last_answer, j.checked_at, j.check_count, j.next_check_at`;

const CHANGES = `changes AS (
  SELECT * FROM jsonb_to_recordset($1) AS c (id bigint, revision int, status text, patch jsonb, transitions jsonb))`;
const HISTORY = `history AS (
  INSERT INTO runner_job_history (job_id, from_status, to_status, conclusion, cause, detail)
  SELECT written.id, t.from_status, t.to_status, t.conclusion, t.cause, t.detail
  FROM written JOIN changes USING (id),
    ROWS FROM (jsonb_to_recordset(transitions) AS (
      from_status text, to_status text, conclusion text, cause text, detail text
    )) WITH ORDINALITY AS t
  ORDER BY written.id, t.ordinality)`;

async function write(
  sql: Sql,
  changes: JobChange[],
  statement: (columns: string) => string,
): Promise<Set<string>> {
  if (changes.length === 0) return new Set();
  const columns = new Set(changes.flatMap(({ patch }) => Object.keys(patch)));
  const rows = changes.map(({ job: { id, revision, status }, ...change }) => ({
    id,
    revision,
    status,
    ...change,
  }));
  const written = await sql.query<{ id: string }>(
    `WITH ${CHANGES}, written AS (${statement([...columns].join())}), ${HISTORY} SELECT id FROM written`,
    [storableJson(rows)],
  );
  return new Set(written.map(({ id }) => id));
}

/** Returns the ids of the jobs that were still as their change expected. The others are left alone. */
export function changeJobs(sql: Sql, changes: JobChange[]): Promise<Set<string>> {
  return write(
    sql,
    changes,
    (columns) => `
      UPDATE runner_jobs j
      SET (${columns}) = (SELECT ${columns} FROM jsonb_populate_record(j, c.patch)),
        revision = j.revision + 1,
        updated_at = CASE WHEN c.patch ? 'status' THEN now() ELSE j.updated_at END
      FROM changes c WHERE j.id = c.id AND j.revision = c.revision AND j.status = c.status
        -- Locks in the order of the ids, as \`lockJobs\` does, or the two could deadlock.
        AND j.id = ANY (ARRAY(
          SELECT id FROM runner_jobs WHERE id IN (SELECT id FROM changes) ORDER BY id FOR NO KEY UPDATE))
      RETURNING j.id`,
  );
}

type Events = [RunnerJobSnapshot, ...RunnerJobSnapshot[]];

/** Returns the ids of the jobs that were new. */
export function addJobs(sql: Sql, jobs: Events[], cause: JobCause): Promise<Set<string>> {
  const now = new Date();
  return write(
    sql,
    jobs.map((events) => newJob(events, cause, now)),
    (columns) => `
      INSERT INTO runner_jobs (${columns})
      SELECT ${columns} FROM (
        SELECT new.* FROM changes, jsonb_populate_record(NULL::runner_jobs, patch) AS new
      ) AS incoming ORDER BY id
      ON CONFLICT (id) DO NOTHING RETURNING id`,
  );
}

/** Applies `workflow_job` events, given in order of arrival. Needs a transaction. */
export async function applyJobEvents(
  sql: Sql,
  snapshots: RunnerJobSnapshot[],
  cause: JobCause = 'webhook',
): Promise<void> {
  const eventsOf = new Map<string, Events>();
  for (const snapshot of snapshots) {
    if (eventsOf.get(snapshot.id)?.push(snapshot) === undefined)
      eventsOf.set(snapshot.id, [snapshot]);
  }
  const added = await addJobs(sql, [...eventsOf.values()], cause);
  const known = [...eventsOf.keys()].filter((id) => !added.has(id));
  const now = new Date();
  const starts = snapshots.filter(hasStarted);
  const held = await findClaimedBy(
    sql,
    starts.map(({ runner_name }) => runner_name),
  );
  const jobs = await lockJobs(sql, [...known, ...held]);
  await changeJobs(
    sql,
    jobs.flatMap((job) => afterEvents(job, eventsOf.get(job.id) ?? [], cause, now) ?? []),
  );
  if (held.length === 0) return;
  const before = new Map(jobs.map((job) => [job.id, job]));
  await freeDisplacedJobs(sql, { starts, before, held }, cause, now);
}

/** A claim that one start hands on may be displaced by another, so this goes on until none changes a job. */
async function freeDisplacedJobs(
  sql: Sql,
  { starts, before, held }: { starts: Started[]; before: Map<string, Job>; held: string[] },
  cause: JobCause,
  now: Date,
): Promise<void> {
  for (let left = starts; ;) {
    const holders = await lockJobs(sql, held);
    const changesOf = (start: Started) =>
      displace(start, before.get(start.id), holders, cause, now);
    const next = left.find((start) => changesOf(start).length > 0);
    if (!next) return;
    await changeJobs(sql, changesOf(next));
    left = left.filter(({ id }) => id !== next.id);
  }
}

async function findClaimedBy(sql: Sql, runnerNames: string[]): Promise<string[]> {
  if (runnerNames.length === 0) return [];
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM runner_jobs WHERE claim_token IS NOT NULL AND claimed_by = ANY($1)`,
    [runnerNames],
  );
  return rows.map(({ id }) => id);
}

export async function lockJobs(sql: Sql, ids: string[]): Promise<Job[]> {
  if (ids.length === 0) return [];
  return sql.query(
    `SELECT ${JOB} FROM runner_jobs j WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE`,
    [ids],
  );
}

export async function findUnknownJobs(sql: Sql, ids: string[]): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    'SELECT id FROM unnest($1::bigint[]) AS id EXCEPT SELECT id FROM runner_jobs WHERE id = ANY($1)',
    [ids],
  );
  return rows.map(({ id }) => id);
}
