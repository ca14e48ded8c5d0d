import { JOB_STATUSES } from '../../../core/state/jobs/job.js';
import {
  byLabel,
  byRepository,
  byWorkflowName,
  timeRange,
} from '../../../core/state/tables/filters.js';
import { UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';
import { oneOf, word } from '../../../platform/http/parameters.js';
import { githubId } from '../../../platform/http/schemas.js';
import {
  defineList,
  filter,
  searchFilters,
  type FilterOf,
} from '../../../platform/postgres/list.js';
import { jobItem } from '../rules/items.js';

export const jobList = defineList({
  item: jobItem,
  computed: UNDER_CURRENT_NAME,
  from: 'runner_jobs',
  search: { column: 'name', number: 'id = ? OR run_id = ?' },
  filters: {
    ...searchFilters,
    repository: byRepository,
    ...timeRange('enqueuedAt', 'enqueued_at'),
    status: filter(oneOf(JOB_STATUSES), 'status = ?'),
    conclusion: filter(word, 'conclusion = ?'),
    runId: filter(githubId.optional(), 'run_id = ?'),
    workflowName: byWorkflowName('workflow_name'),
    branch: filter(word, 'head_branch = ?'),
    label: byLabel,
    runnerName: filter(word, 'runner_name = ?'),
  },
  orderBy: ['enqueued_at', 'id'],
  direction: 'DESC',
});

export type JobFilter = FilterOf<typeof jobList>;
