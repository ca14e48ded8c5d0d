import { itemColumns, UNDER_CURRENT_NAME } from '../../core/state/tables/item-columns.js';
import type { PullRequestFacts } from '../../features/bots/rules/why.js';
import {
  missedDeliveryItem,
  type MissedDeliveryItem,
} from '../../features/recovery/rules/missed-delivery.js';
import type { RunFacts } from '../../features/workflow-runs/rules/why.js';
import type { Sql } from '../../platform/postgres/database.js';

// What `why` reads beyond the items of the API.

export async function findQueueFacts(
  sql: Sql,
  id: string,
): Promise<Pick<PullRequestFacts, 'ahead' | 'forwardDueAt'>> {
  const [row] = await sql.query<Pick<PullRequestFacts, 'ahead' | 'forwardDueAt'>>(
    `SELECT (SELECT count(*)::int FROM github_pull_requests other
         WHERE other.processing_state <> 'PROCESSED'
           AND (other.updated_at, other.id) < (p.updated_at, p.id)) AS ahead,
       (SELECT max(next_attempt_at) FROM forwards
         WHERE pull_request_id = p.id AND state = 'pending') AS "forwardDueAt"
     FROM github_pull_requests p WHERE id = $1`,
    [id],
  );
  return row ?? { ahead: 0, forwardDueAt: null };
}

/** Needs `withIdlePolicy`. The view gives its rows in retry order. */
export async function findIdlePlace(sql: Sql, id: string): Promise<PullRequestFacts['idle']> {
  const [row] = await sql.query<PullRequestFacts['idle']>(
    `SELECT (min(place) FILTER (WHERE id = $1))::int AS place,
       (count(*) FILTER (WHERE idle_status = 'DUE'))::int AS due
     FROM (SELECT id, idle_status, row_number() OVER () AS place FROM github_pull_requests_idle_view) listed`,
    [id],
  );
  return row ?? { place: null, due: 0 };
}

export async function findRunFacts(sql: Sql, id: string): Promise<Omit<RunFacts, 'run'>> {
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

export async function findDeletedRun(sql: Sql, id: string) {
  const query =
    'SELECT run_attempt AS attempt, deleted_at AS at FROM github_deleted_runs WHERE id = $1';
  return (await sql.query<{ attempt: number; at: Date }>(query, [id]))[0];
}

export async function findMissedDelivery(sql: Sql, id: string) {
  const columns = itemColumns(missedDeliveryItem, { repository: UNDER_CURRENT_NAME.repository });
  const query = `SELECT ${columns} FROM github_missed_deliveries WHERE id = $1`;
  return (await sql.query<MissedDeliveryItem>(query, [id]))[0];
}
