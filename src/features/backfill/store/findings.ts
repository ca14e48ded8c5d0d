import {
  MAX_LISTED,
  type BackfillReport,
  type Kind,
  type Verdict,
} from '../../../contracts/backfill.js';
import type { Sql } from '../../../platform/postgres/database.js';
import type { Task } from './tasks.js';

export interface Finding {
  id: string;
  /** As people know it: `acme/api#12`. */
  label: string;
  verdict: Verdict;
}

/** A row that is met again keeps the verdict that changed it. */
export async function recordFindings(
  sql: Sql,
  task: Task,
  kind: Kind,
  findings: Finding[],
): Promise<void> {
  if (findings.length === 0) return;
  await sql.query(
    `INSERT INTO backfill_findings AS first (backfill_id, subject, kind, id, label, verdict)
     SELECT DISTINCT ON (id) $1::uuid, $2, $3, id, label, verdict
     FROM jsonb_to_recordset($4) AS f (id bigint, label text, verdict text) ORDER BY id
     ON CONFLICT (backfill_id, kind, id) DO UPDATE SET verdict = excluded.verdict WHERE first.verdict = 'unchanged'`,
    [task.backfillId, task.subject, kind, JSON.stringify(findings)],
  );
}

export async function findNextListedRun(
  sql: Sql,
  task: Task,
  afterId: string,
): Promise<string | undefined> {
  const [run] = await sql.query<{ id: string }>(
    `SELECT id FROM backfill_findings
     WHERE backfill_id = $1 AND subject = $2 AND kind = 'workflowRuns' AND id > $3 ORDER BY id LIMIT 1`,
    [task.backfillId, task.subject, afterId],
  );
  return run?.id;
}

type Summary = Pick<BackfillReport, 'progress' | 'repositories' | 'problems' | Kind>;

export async function summarizeBackfill(sql: Sql, backfillId: string): Promise<Summary> {
  const [totals] = await sql.query<Summary['repositories'] & { progress: number }>(
    `SELECT count(*)::int AS total, count(*) FILTER (WHERE progress = 1)::int AS done,
       count(*) FILTER (WHERE progress = 1 AND problems <> '{}')::int AS failed, coalesce(avg(progress), 0) AS progress
     FROM backfill_tasks WHERE backfill_id = $1 AND kind = 'repository'`,
    [backfillId],
  );
  const { progress, ...repositories } = totals as NonNullable<typeof totals>;
  const problems = await sql.query<Summary['problems'][number]>(
    `SELECT subject, reason FROM backfill_tasks, unnest(problems) AS reason
     WHERE backfill_id = $1 ORDER BY subject LIMIT ${MAX_LISTED}`,
    [backfillId],
  );
  const groups = await sql.query<{ kind: Kind; verdict: Verdict; count: number }>(
    'SELECT kind, verdict, count(*)::int FROM backfill_findings WHERE backfill_id = $1 GROUP BY kind, verdict',
    [backfillId],
  );
  const none = () => ({ added: 0, updated: 0, closed: 0, unchanged: 0 });
  const counts = { pullRequests: none(), workflowRuns: none(), jobs: none(), issues: none() };
  for (const { kind, verdict, count } of groups) counts[kind][verdict] = count;
  return { progress, repositories, ...counts, problems };
}

export function listChanges(sql: Sql, backfillId: string): Promise<BackfillReport['changes']> {
  return sql.query(
    `SELECT label AS subject, verdict FROM backfill_findings f WHERE backfill_id = $1 AND verdict <> 'unchanged'
     ORDER BY f.subject, kind, id LIMIT ${MAX_LISTED}`,
    [backfillId],
  );
}
