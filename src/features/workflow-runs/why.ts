import type { Inquiry } from '../../core/feature.js';
import { retentionOf } from '../../core/retention.js';
import type { Reference } from '../../core/why/reference.js';
import type { Sql } from '../../platform/postgres/database.js';
import { explainDeletedRun, explainRun, type RunFacts } from './rules/why.js';
import { workflowRunList } from './store.js';

export async function whyRun({ db, config, context }: Inquiry, reference: Reference) {
  if (reference.kind !== 'run') return undefined;
  const { id, attempt } = reference;
  const item = await workflowRunList.find(db, id);
  if (!item) {
    const gone = await findDeletedRun(db, id);
    return gone && explainDeletedRun(id, gone, context.nowMs);
  }
  const { finishedRetention } = retentionOf(config);
  const policy = { ...config.settings.workers.maintenance, finishedRetention };
  return explainRun({ run: item, ...(await findRunFacts(db, id)) }, attempt, policy, context);
}

async function findRunFacts(sql: Sql, id: string): Promise<Omit<RunFacts, 'run'>> {
  const [[lookUp = null], [verdict = null], reruns] = await Promise.all([
    sql.query<NonNullable<RunFacts['lookUp']>>(
      `SELECT checked_at AS at, next_check_at AS "nextAt" FROM github_workflow_runs
       WHERE id = $1 AND checked_at >= updated_at`,
      [id],
    ),
    sql.query<NonNullable<RunFacts['verdict']>>(
      `SELECT rerun_verdict AS name, rerun_next_check_at AS "recheckAt" FROM github_workflow_runs
       WHERE id = $1 AND rerun_judged_attempt = run_attempt`,
      [id],
    ),
    sql.query<RunFacts['reruns'][number]>(
      `SELECT run_attempt AS attempt, outcome, detail, requested_at AS at FROM github_run_reruns
       WHERE run_id = $1`,
      [id],
    ),
  ]);
  return { lookUp, verdict, reruns };
}

async function findDeletedRun(sql: Sql, id: string) {
  const query =
    'SELECT run_attempt AS attempt, deleted_at AS at FROM github_deleted_runs WHERE id = $1';
  return (await sql.query<{ attempt: number; at: Date }>(query, [id]))[0];
}
