import type { Sql } from '../../../platform/postgres/database.js';
import { selectPage, type Page, type PageRequest } from '../../../platform/postgres/page.js';
import { workflowRunItem, type WorkflowRunItem } from '../items.js';
import type { WorkflowRunSnapshot } from '../snapshots/workflow-run.js';
import { dropRevivedRuns } from './deleted-runs.js';
import { inRepository, timeRange, type CommonFilter } from './filters.js';
import { itemColumns, UNDER_CURRENT_NAME } from './item-columns.js';
import { upsertNewest } from './upsert-newest.js';

export interface WorkflowRunFilter extends CommonFilter {
  status?: string;
  conclusion?: string;
  workflowId?: string;
  event?: string;
  branch?: string;
  headSha?: string;
}

const ITEM = itemColumns(workflowRunItem, UNDER_CURRENT_NAME);
const CREATION = `coalesce(github_created_at, 'epoch')`;

export async function upsertWorkflowRuns(
  sql: Sql,
  snapshots: WorkflowRunSnapshot[],
): Promise<void> {
  await dropRevivedRuns(sql, await upsertNewest(sql, 'github_workflow_runs', snapshots));
}

export async function listWorkflowRuns(
  sql: Sql,
  filter: WorkflowRunFilter & PageRequest,
): Promise<Page<WorkflowRunItem>> {
  return selectPage(
    sql,
    {
      select: ITEM,
      from: 'github_workflow_runs',
      where: [
        ...(await inRepository(sql, filter)),
        ...timeRange(CREATION, filter),
        ['status = ?', filter.status],
        ['conclusion = ?', filter.conclusion],
        ['workflow_id = ?', filter.workflowId],
        ['event = ?', filter.event],
        ['head_branch = ?', filter.branch],
        ['head_sha = ?', filter.headSha],
      ],
      orderBy: [CREATION, 'id'],
      direction: 'DESC',
    },
    filter,
  );
}

export async function findWorkflowRun(sql: Sql, id: string): Promise<WorkflowRunItem | undefined> {
  const query = `SELECT ${ITEM} FROM github_workflow_runs WHERE id = $1`;
  return (await sql.query<WorkflowRunItem>(query, [id]))[0];
}
