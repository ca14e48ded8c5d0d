import { word } from '../../../platform/http/parameters.js';
import { githubId } from '../../../platform/http/schemas.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { defineList, filter, type FilterOf } from '../../../platform/postgres/list.js';
import { workflowRunItem } from '../items.js';
import type { WorkflowRunSnapshot } from '../snapshots/workflow-run.js';
import { dropRevivedRuns } from './deleted-runs.js';
import { byRepository, timeRange } from './filters.js';
import { UNDER_CURRENT_NAME } from './item-columns.js';
import { upsertNewest } from './upsert-newest.js';

const CREATION = `coalesce(github_created_at, 'epoch')`;

export async function upsertWorkflowRuns(
  sql: Sql,
  snapshots: WorkflowRunSnapshot[],
): Promise<void> {
  await dropRevivedRuns(sql, await upsertNewest(sql, 'github_workflow_runs', snapshots));
}

export const workflowRunList = defineList({
  item: workflowRunItem,
  computed: UNDER_CURRENT_NAME,
  from: 'github_workflow_runs',
  filters: {
    repository: byRepository,
    ...timeRange('githubCreatedAt', CREATION),
    status: filter(word, 'status = ?'),
    conclusion: filter(word, 'conclusion = ?'),
    workflowId: filter(githubId.optional(), 'workflow_id = ?'),
    event: filter(word.describe('The event that started the run'), 'event = ?'),
    branch: filter(word, 'head_branch = ?'),
    headSha: filter(word, 'head_sha = ?'),
  },
  orderBy: [CREATION, 'id'],
  direction: 'DESC',
});

export type WorkflowRunFilter = FilterOf<typeof workflowRunList>;
