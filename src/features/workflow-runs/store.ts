import { workflowRunFilter, workflowRunItem } from '../../contracts/workflow-runs.js';
import {
  RUNS_WITH_REPOSITORY,
  STORED_RUN,
  type StoredRun,
} from '../../core/repairs/run-look-ups.js';
import type { WorkflowRunSnapshot } from '../../core/state/snapshots/workflow-run.js';
import { commonConditions, searchIn } from '../../core/state/tables/filters.js';
import { runColumns } from '../../core/state/tables/workflow-runs.js';
import type { Page, PageRequest } from '../../platform/paging.js';
import { countRows } from '../../platform/postgres/count.js';
import type { Sql } from '../../platform/postgres/database.js';
import { defineList } from '../../platform/postgres/list.js';
import { selectPage } from '../../platform/postgres/page.js';
import { ago, fromNow } from '../../platform/postgres/time.js';
import { storableText } from '../../platform/text/safe-text.js';

const CREATION = `coalesce(github_created_at, 'epoch')`;

export const workflowRunList = defineList({
  item: workflowRunItem,
  computed: runColumns('github_workflow_runs'),
  from: 'github_workflow_runs',
  search: searchIn('name', 'run_number = ? OR id = ?'),
  filters: workflowRunFilter,
  conditions: {
    ...commonConditions(CREATION),
    status: 'status = ?',
    conclusion: 'conclusion = ?',
    workflowId: 'workflow_id = ?',
    workflowName:
      '(lower(name) = lower(?) OR workflow_id IN (SELECT id FROM github_workflows WHERE lower(name) = lower(?)))',
    workflowNameContains:
      'strpos(lower(coalesce((SELECT w.name FROM github_workflows w WHERE w.id = workflow_id), name)), lower(?)) > 0',
    event: 'event = ?',
    branch: 'head_branch = ?',
    headSha: 'head_sha = ?',
  },
  orderBy: [CREATION, 'id'],
  direction: 'DESC',
});

export const countUnfinishedRuns = (sql: Sql) =>
  countRows(sql, `github_workflow_runs WHERE status <> 'completed'`);

export interface RerunPolicy {
  rerunCancelled: boolean;
  maxReruns: number;
  maxRerunAge: number;
}

const HAS_VERDICT = 'w.rerun_judged_attempt IS NOT DISTINCT FROM w.run_attempt';
const SENT = 'SELECT FROM github_run_reruns sent WHERE sent.run_id = w.id';

/** Cancelled runs that have had no final verdict for this attempt, and are due for one. */
export function selectCancelledRuns(
  sql: Sql,
  policy: RerunPolicy,
  page: PageRequest,
): Promise<Page<StoredRun>> {
  return selectPage(
    sql,
    {
      select: STORED_RUN,
      from: RUNS_WITH_REPOSITORY,
      where: [
        [
          `w.status = 'completed' AND w.conclusion = 'cancelled'
           AND coalesce(w.github_created_at, w.updated_at) > ${ago('?')}`,
          policy.maxRerunAge,
        ],
        [
          `(SELECT count(*) FROM (${SENT}) earlier) < ? AND NOT EXISTS (${SENT} AND sent.run_attempt = w.run_attempt)`,
          policy.maxReruns,
        ],
        [
          `NOT (${HAS_VERDICT}) OR w.rerun_next_check_at <= now() OR (? AND w.rerun_verdict = 'eligible')`,
          policy.rerunCancelled,
        ],
      ],
      orderBy: ['w.id'],
      direction: 'ASC',
    },
    page,
  );
}

/** Of the same workflow and branch, but for a fork's and those in `except`. One of unknown origin counts. */
export function selectLaterRuns(sql: Sql, run: WorkflowRunSnapshot, except: string[]) {
  return sql.query<{ id: string; github_created_at: string | null }>(
    `SELECT id, to_char(github_created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS github_created_at
     FROM github_workflow_runs
     WHERE repository_id = $1 AND ${CREATION} >= $2 AND workflow_id = $3 AND head_branch = $4
       AND coalesce(head_repository_id, repository_id) = repository_id AND id <> ALL($5)
     ORDER BY ${CREATION} DESC, id DESC LIMIT 1`,
    [
      run.repository_id,
      run.github_created_at,
      run.workflow_id,
      run.head_branch,
      [run.id, ...except],
    ],
  );
}

/** With no `recheckMs`, the verdict is final for this attempt. */
export async function recordRerunVerdict(
  sql: Sql,
  run: StoredRun,
  verdict: string,
  recheckMs: number | null,
): Promise<void> {
  await sql.query(
    `UPDATE github_workflow_runs
     SET rerun_verdict = $3, rerun_judged_attempt = $2, rerun_next_check_at = ${fromNow('$4')}
     WHERE id = $1 AND run_attempt = $2`,
    [run.id, run.runAttempt, verdict, recheckMs],
  );
}

/** True for one caller only, and only while the row still shows this attempt as cancelled. */
export async function claimRerun(sql: Sql, run: StoredRun, workerRunId: string): Promise<boolean> {
  const rows = await sql.query(
    `INSERT INTO github_run_reruns (run_id, run_attempt, worker_run_id)
     SELECT id, run_attempt, $3 FROM github_workflow_runs
     WHERE id = $1 AND run_attempt = $2 AND status = 'completed' AND conclusion = 'cancelled'
     ON CONFLICT DO NOTHING RETURNING 1`,
    [run.id, run.runAttempt, workerRunId],
  );
  return rows.length > 0;
}

/** Only for a request that certainly had no effect. */
export async function withdrawRerun(sql: Sql, { id, runAttempt }: StoredRun): Promise<void> {
  await sql.query('DELETE FROM github_run_reruns WHERE run_id = $1 AND run_attempt = $2', [
    id,
    runAttempt,
  ]);
}

export async function recordRerunOutcome(
  sql: Sql,
  { id, runAttempt }: StoredRun,
  outcome: 'accepted' | 'refused' | 'unknown',
  detail: string | null,
): Promise<void> {
  await sql.query(
    'UPDATE github_run_reruns SET outcome = $3, detail = $4 WHERE run_id = $1 AND run_attempt = $2',
    [id, runAttempt, outcome, detail && storableText(detail)],
  );
}

/** Runs that passed every guard at their last check, and would be re-requested if that were on. */
export function countEligibleRuns(sql: Sql, { maxRerunAge }: RerunPolicy): Promise<number> {
  const eligible = `status = 'completed' AND conclusion = 'cancelled' AND rerun_verdict = 'eligible'
    AND ${HAS_VERDICT} AND coalesce(github_created_at, updated_at) > ${ago('$1')}`;
  return countRows(sql, `github_workflow_runs w WHERE ${eligible}`, [maxRerunAge]);
}
