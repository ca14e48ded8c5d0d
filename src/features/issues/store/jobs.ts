import type { Classification } from '../../../contracts/issues.js';
import { UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';
import { unlockedRows } from '../../../platform/postgres/claim.js';
import { countRows } from '../../../platform/postgres/count.js';
import type { Database, Sql } from '../../../platform/postgres/database.js';
import { fromNow } from '../../../platform/postgres/time.js';
import { EXPLAINED_ISSUES, TEXT_DIGEST } from './list.js';

export interface LeasedJob {
  issueId: string;
  runId: string;
  repository: string | null;
  number: number | null;
  title: string | null;
  body: string | null;
  textDigest: string;
  attempts: number;
}

const MAX_EVENTS_AT_A_TIME = 500;

export const FRESH_START = `due_at = now(), attempts = 0, breakdowns = 0, broke_at = NULL,
  last_error = NULL, set_aside_at = NULL`;

const IS_FREE = `coalesce(leased_until <= now(), true)`;
/** A failure counts only against the text that was asked about, and only for the run that holds it. */
const IS_STILL_OURS = `issue_id = $1 AND text_digest = $2 AND leased_by = $3`;

/**
 * Turns outbox events into jobs, and returns how many events that was. It takes those with these
 * ids, whose message may come before they are marked, or else a batch of the relayed ones.
 */
export function takeEvents(db: Database, ids?: string[]): Promise<number> {
  return db.transaction(async (sql) => {
    const events = await sql.query<{ issueId: string }>(
      `UPDATE issue_outbox SET finished_at = now() WHERE id = ANY(ARRAY(
         SELECT id FROM issue_outbox
         WHERE finished_at IS NULL AND ${ids ? 'id = ANY($2)' : 'relayed_at IS NOT NULL'}
         ORDER BY id LIMIT $1 FOR UPDATE
       )) RETURNING issue_id AS "issueId"`,
      [MAX_EVENTS_AT_A_TIME, ...(ids ? [ids] : [])],
    );
    if (events.length === 0) return 0;
    const issueIds = events.map(({ issueId }) => issueId);
    // This changes no job that exists, but locks it.
    await sql.query(
      `INSERT INTO issue_jobs (issue_id, text_digest)
       SELECT id, ${TEXT_DIGEST} FROM github_issues WHERE id = ANY($1) ORDER BY id
       ON CONFLICT (issue_id) DO UPDATE SET issue_id = excluded.issue_id WHERE false`,
      [issueIds],
    );
    await alignWithIssues(sql, issueIds);
    return events.length;
  });
}

/**
 * Drops the jobs of issues that are closed, removed or explained, and starts afresh those whose text
 * has changed. Lock the jobs in an earlier statement: the event of a change that this does not see
 * then waits for the lock, and is not lost with the row.
 */
async function alignWithIssues(sql: Sql, issueIds: string[]) {
  await sql.query(
    `DELETE FROM issue_jobs job WHERE issue_id = ANY($1) AND NOT EXISTS (
       SELECT FROM ${EXPLAINED_ISSUES}
       WHERE id = job.issue_id AND state = 'open' AND removed IS NULL AND e.issue_id IS NULL
     )`,
    [issueIds],
  );
  await sql.query(
    `UPDATE issue_jobs SET text_digest = ${TEXT_DIGEST}, ${FRESH_START} FROM github_issues
     WHERE issue_id = ANY($1) AND id = issue_id AND text_digest <> ${TEXT_DIGEST}`,
    [issueIds],
  );
}

/** Oldest first, but a job on which Ollama has broken down goes behind all others. */
export function leaseNextJob(
  db: Database,
  runId: string,
  leaseMs: number,
): Promise<LeasedJob | 'obsolete' | 'none'> {
  return db.transaction(async (sql) => {
    await requeueAbandoned(sql);
    const [next] = await sql.query<{ issueId: string }>(
      `SELECT issue_id AS "issueId" FROM issue_jobs
       WHERE set_aside_at IS NULL AND due_at <= now() AND ${IS_FREE}
       ORDER BY broke_at NULLS FIRST, due_at, issue_id LIMIT 1 FOR UPDATE SKIP LOCKED`,
    );
    if (!next) return 'none';
    await alignWithIssues(sql, [next.issueId]);
    const [job] = await sql.query<LeasedJob>(
      `UPDATE issue_jobs SET leased_by = $2, leased_until = ${fromNow('$3')}
       FROM github_issues WHERE issue_id = $1 AND id = issue_id AND text_digest = ${TEXT_DIGEST}
       RETURNING issue_id AS "issueId", leased_by AS "runId", number, title, body, attempts,
         text_digest AS "textDigest", ${UNDER_CURRENT_NAME.repository} AS repository`,
      [next.issueId, runId, leaseMs],
    );
    return job ?? 'obsolete';
  });
}

/**
 * Frees the jobs whose lease has lapsed, and with `runId` those that a killed attempt of that run
 * left leased. They go behind those that wait, so that one that kills its worker holds up no other.
 */
export async function requeueAbandoned(sql: Sql, runId?: string): Promise<void> {
  await sql.query(
    `UPDATE issue_jobs SET leased_by = NULL, leased_until = NULL, due_at = greatest(due_at, now())
     WHERE ${unlockedRows('issue_jobs', 'issue_id', 'leased_until <= now() OR leased_by = $1')}`,
    [runId],
  );
}

export async function releaseJobs(sql: Sql, runId: string): Promise<void> {
  await sql.query(
    'UPDATE issue_jobs SET leased_by = NULL, leased_until = NULL WHERE leased_by = $1',
    [runId],
  );
}

/** Returns whether the explanation was stored. If the text has changed, the job stays for the new one. */
export function finishJob(
  db: Database,
  job: LeasedJob,
  explanation: Explanation,
): Promise<boolean> {
  return db.transaction(async (sql) => {
    await sql.query('SELECT FROM issue_jobs WHERE issue_id = $1 FOR UPDATE', [job.issueId]);
    const stored = await storeExplanation(sql, job, explanation);
    await alignWithIssues(sql, [job.issueId]);
    return stored;
  });
}

/** Spends an attempt, and returns whether that set the job aside. */
export function recordInvalidAnswer(
  sql: Sql,
  job: LeasedJob,
  reason: string,
  { maxAttempts, retryDelay }: { maxAttempts: number; retryDelay: number },
): Promise<boolean> {
  return recordFailure(
    sql,
    job,
    `attempts = attempts + 1, due_at = ${fromNow('$6')}, broke_at = NULL,
     set_aside_at = CASE WHEN attempts + 1 >= $5 THEN now() END`,
    [reason, maxAttempts, retryDelay],
  );
}

/**
 * Returns whether that set the job aside. A breakdown counts only if another issue was explained
 * since this job's last one, which distinguishes a harmful issue from an outage of any length.
 */
export function recordBreakdown(
  sql: Sql,
  job: LeasedJob,
  reason: string,
  { maxBreakdowns }: { maxBreakdowns: number },
): Promise<boolean> {
  const total = `breakdowns + EXISTS (SELECT FROM issue_explanations WHERE explained_at > broke_at)::int`;
  return recordFailure(
    sql,
    job,
    `breakdowns = ${total}, broke_at = now(), set_aside_at = CASE WHEN ${total} >= $5 THEN now() END`,
    [reason, maxBreakdowns],
  );
}

async function recordFailure(
  sql: Sql,
  { issueId, textDigest, runId }: LeasedJob,
  assignments: string,
  values: [reason: string, ...limits: number[]],
): Promise<boolean> {
  const [row] = await sql.query<{ setAside: boolean }>(
    `UPDATE issue_jobs SET last_error = $4, ${assignments} WHERE ${IS_STILL_OURS}
     RETURNING set_aside_at IS NOT NULL AS "setAside"`,
    [issueId, textDigest, runId, ...values],
  );
  return row?.setAside ?? false;
}

/** The issues that wait for the model, or whose event waits for the explainer. */
export function countUnexplained(sql: Sql): Promise<number> {
  const waiting = `SELECT issue_id FROM issue_jobs WHERE set_aside_at IS NULL
    UNION SELECT issue_id FROM issue_outbox WHERE finished_at IS NULL AND relayed_at IS NOT NULL`;
  return countRows(sql, `(${waiting}) waiting`);
}

export interface Explanation extends Classification {
  model: string;
  inputCut: boolean;
}

/** False if the issue has another text by now, or this one has been explained meanwhile. */
async function storeExplanation(
  sql: Sql,
  { issueId, textDigest }: LeasedJob,
  { kind, priority, component, summary, model, inputCut }: Explanation,
): Promise<boolean> {
  const rows = await sql.query(
    `INSERT INTO issue_explanations AS stored
       (issue_id, text_digest, kind, priority, component, summary, model, input_cut)
     SELECT id, $2, $3, $4, $5, $6, $7, $8 FROM github_issues WHERE id = $1 AND ${TEXT_DIGEST} = $2
     ON CONFLICT (issue_id) DO UPDATE
     SET (text_digest, kind, priority, component, summary, model, input_cut, explained_at) =
       ($2, $3, $4, $5, $6, $7, $8, now())
     WHERE stored.text_digest <> $2
     RETURNING 1`,
    [issueId, textDigest, kind, priority, component, summary, model, inputCut],
  );
  return rows.length > 0;
}
