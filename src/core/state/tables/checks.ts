import {
  checkRunFilter,
  checkRunItem,
  commitStatusFilter,
  commitStatusItem,
  reviewFilter,
  reviewItem,
} from '../../../contracts/pull-requests.js';
import { defineList } from '../../../platform/postgres/list.js';
import { BY_AUTHOR, commonConditions } from './filters.js';
import { UNDER_CURRENT_NAME } from './item-columns.js';

// The lists of a pull request's check runs, commit statuses and reviews. GitHub's ids grow with time.

const newestFirst = { orderBy: ['id'], direction: 'DESC' as const };

export const checkRunList = defineList({
  ...newestFirst,
  item: checkRunItem,
  computed: UNDER_CURRENT_NAME,
  from: 'github_check_runs',
  filters: checkRunFilter,
  conditions: {
    ...commonConditions('started_at'),
    headSha: 'head_sha = ?',
    name: 'name = ?',
    status: 'status = ?',
    conclusion: 'conclusion = ?',
  },
});

export const commitStatusList = defineList({
  ...newestFirst,
  item: commitStatusItem,
  // Its URL is the outside service's, which a rename does not change.
  computed: { repository: UNDER_CURRENT_NAME.repository },
  from: 'github_commit_statuses',
  filters: commitStatusFilter,
  conditions: {
    ...commonConditions('github_created_at'),
    headSha: 'head_sha = ?',
    context: 'lower(context) = lower(?)',
    state: 'state = ?',
  },
});

export const reviewList = defineList({
  ...newestFirst,
  item: reviewItem,
  computed: UNDER_CURRENT_NAME,
  from: 'github_reviews',
  filters: reviewFilter,
  conditions: {
    ...commonConditions('submitted_at'),
    pullRequestId: 'pull_request_id = ?',
    author: BY_AUTHOR,
    state: 'state = ?',
  },
});

/** Whether the row `c` is of the head of the pull request `p`. The `+ 0` keeps the planner on the commit's index. */
export const OF_HEAD = 'c.head_sha = p.head_sha AND c.repository_id + 0 = p.repository_id';
