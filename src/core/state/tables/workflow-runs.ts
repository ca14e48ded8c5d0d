import type { Sql } from '../../../platform/postgres/database.js';
import type { WorkflowRunSnapshot } from '../snapshots/workflow-run.js';
import { dropRevivedRuns } from './deleted-runs.js';
import { upsertNewest } from './upsert-newest.js';

export async function upsertWorkflowRuns(
  sql: Sql,
  snapshots: WorkflowRunSnapshot[],
): Promise<void> {
  await dropRevivedRuns(sql, await upsertNewest(sql, 'github_workflow_runs', snapshots));
}
