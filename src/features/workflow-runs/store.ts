import { byRepository, timeRange } from '../../core/state/tables/filters.js';
import { UNDER_CURRENT_NAME } from '../../core/state/tables/item-columns.js';
import { word } from '../../platform/http/parameters.js';
import { githubId } from '../../platform/http/schemas.js';
import { countRows } from '../../platform/postgres/count.js';
import type { Sql } from '../../platform/postgres/database.js';
import { defineList, filter, type FilterOf } from '../../platform/postgres/list.js';
import { workflowRunItem } from './rules/item.js';

const CREATION = `coalesce(github_created_at, 'epoch')`;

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

export const countUnfinishedRuns = (sql: Sql) =>
  countRows(sql, `github_workflow_runs WHERE status <> 'completed'`);
