import type { Page, PageRequest } from '../../platform/paging.js';
import type { Sql } from '../../platform/postgres/database.js';
import { selectPage } from '../../platform/postgres/page.js';
import { ago, fromNow } from '../../platform/postgres/time.js';
import { announceChanges, type BoundHook } from '../apply/hook.js';
import type { Subscriber } from '../deliveries/rules/repair-event.js';
import { publishRepairEvents } from '../deliveries/store/repair-events.js';
import type { WorkflowRunSnapshot } from '../state/snapshots/workflow-run.js';
import { upsertRunAttempts } from '../state/tables/workflow-runs.js';

/** A run's row as it was before GitHub was asked about it. */
export interface StoredRun {
  id: string;
  repositoryId: string | null;
  repository: string | null;
  installationId: string | null;
  runAttempt: number;
  version: string;
}

export const STORED_RUN = `w.id, w.repository_id AS "repositoryId", r.full_name AS repository,
  r.installation_id AS "installationId", w.run_attempt AS "runAttempt", w.version`;
export const RUNS_WITH_REPOSITORY =
  'github_workflow_runs w LEFT JOIN github_repositories r ON r.id = w.repository_id';

// An event since the last look-up starts the backoff over.
const NO_EVENT_SINCE_CHECK = 'w.checked_at >= w.updated_at';
const DUE_AT = `CASE WHEN ${NO_EVENT_SINCE_CHECK} THEN w.next_check_at ELSE '-infinity' END`;

export function selectQuietRuns(
  sql: Sql,
  quietMs: number,
  page: PageRequest,
): Promise<Page<StoredRun & { checkCount: number }>> {
  return selectPage(
    sql,
    {
      select: `${STORED_RUN}, CASE WHEN ${NO_EVENT_SINCE_CHECK} THEN w.check_count ELSE 0 END AS "checkCount"`,
      from: RUNS_WITH_REPOSITORY,
      where: [
        [`w.status <> 'completed' AND w.updated_at <= ${ago('?')} AND ${DUE_AT} <= now()`, quietMs],
      ],
      orderBy: [DUE_AT, 'w.id'],
      direction: 'ASC',
    },
    page,
  );
}

export async function scheduleRunLookUp(
  sql: Sql,
  { id, version }: StoredRun,
  checkCount: number,
  waitMs: number,
): Promise<void> {
  await sql.query(
    `UPDATE github_workflow_runs
     SET check_count = $3, checked_at = now(), next_check_at = ${fromNow('$4')}
     WHERE id = $1 AND version = $2`,
    [id, version, checkCount, waitMs],
  );
}

/**
 * Writes what GitHub said of a run unless an event came meanwhile, and says whether the run changed.
 * If so, a repair event is published. Needs a transaction.
 */
export async function correctRun(
  sql: Sql,
  run: StoredRun,
  answer: WorkflowRunSnapshot | 'vanished',
  { destinations, hooks }: { destinations: readonly Subscriber[]; hooks: readonly BoundHook[] },
): Promise<boolean> {
  const changed = await (answer === 'vanished'
    ? completeVanishedRun(sql, run)
    : recordRunAnswer(sql, run, answer));
  if (answer !== 'vanished') await upsertRunAttempts(sql, [answer]);
  if (changed) await publishRepairEvents(sql, destinations, 'run_corrected', [run.id]);
  if (changed) await announceChanges(sql, hooks, { correctedRuns: [run.id] });
  return changed;
}

/** The answer settles a tie within one second, but an older one, from a replica that lags, is ignored. */
async function recordRunAnswer(
  sql: Sql,
  { version }: StoredRun,
  answer: WorkflowRunSnapshot,
): Promise<boolean> {
  const columns = Object.keys(answer).filter((column) => column !== 'id' && column !== 'version');
  const rows = await sql.query(
    `UPDATE github_workflow_runs w
     SET ${columns.map((column) => `${column} = a.${column}`).join()}, version = greatest(w.version, a.version)
     FROM json_populate_record(NULL::github_workflow_runs, $2) a
     WHERE w.id = a.id AND w.version = $1
       AND (a.version > w.version OR (w.status <> 'completed'
         AND (a.run_attempt, a.github_updated_at) = (w.run_attempt, w.github_updated_at)))
       AND (a.run_attempt, a.status, a.conclusion) IS DISTINCT FROM (w.run_attempt, w.status, w.conclusion)
     RETURNING 1`,
    [version, JSON.stringify(answer)],
  );
  return rows.length > 0;
}

/** For a run that GitHub no longer has. The version stays, so that a real event still replaces this. */
async function completeVanishedRun(sql: Sql, { id, version }: StoredRun): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE github_workflow_runs SET status = 'completed', conclusion = NULL
     WHERE id = $1 AND version = $2 AND status <> 'completed' RETURNING 1`,
    [id, version],
  );
  return rows.length > 0;
}
