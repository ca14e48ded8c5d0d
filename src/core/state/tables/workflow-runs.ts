import type { Sql } from '../../../platform/postgres/database.js';
import type { WorkflowRunSnapshot } from '../snapshots/workflow-run.js';
import { dropRevivedRuns } from './deleted-runs.js';
import { UNDER_CURRENT_NAME } from './item-columns.js';
import { upsertNewest } from './upsert-newest.js';

export async function upsertWorkflowRuns(
  sql: Sql,
  snapshots: WorkflowRunSnapshot[],
): Promise<void> {
  await dropRevivedRuns(sql, await upsertNewest(sql, 'github_workflow_runs', snapshots));
  await upsertRunAttempts(sql, snapshots);
}

export function upsertRunAttempts(sql: Sql, snapshots: WorkflowRunSnapshot[]): Promise<string[]> {
  return upsertNewest(sql, 'github_workflow_run_attempts', snapshots, {
    key: ['id', 'run_attempt'],
  });
}

/** What a run's item has beyond the columns of its row `run`. */
export const runColumns = (run: string) => ({
  ...UNDER_CURRENT_NAME,
  workflowName: `coalesce((SELECT name FROM github_workflows WHERE id = ${run}.workflow_id), ${run}.name)`,
});
