import { jobFilter, jobItem } from '../../../contracts/jobs.js';
import { BY_LABEL, commonConditions, searchIn } from '../../../core/state/tables/filters.js';
import { UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';
import { defineList } from '../../../platform/postgres/list.js';

export const jobList = defineList({
  item: jobItem,
  computed: UNDER_CURRENT_NAME,
  from: 'runner_jobs',
  search: searchIn('name', 'id = ? OR run_id = ?'),
  filters: jobFilter,
  conditions: {
    ...commonConditions('enqueued_at'),
    status: 'status = ?',
    conclusion: 'conclusion = ?',
    runId: 'run_id = ?',
    workflowName: 'lower(workflow_name) = lower(?)',
    workflowNameContains: 'strpos(lower(workflow_name), lower(?)) > 0',
    branch: 'head_branch = ?',
    label: BY_LABEL,
    runnerName: 'runner_name = ?',
  },
  orderBy: ['enqueued_at', 'id'],
  direction: 'DESC',
});
