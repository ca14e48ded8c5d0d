import { z } from 'zod';
import { word } from '../../../platform/http/parameters.js';
import { githubId } from '../../../platform/http/schemas.js';
import { defineList, filter, type FilterOf } from '../../../platform/postgres/list.js';
import { checkRunItem, commitStatusItem, reviewItem } from '../items.js';
import { byAuthor, byRepository, timeRange } from './filters.js';
import { UNDER_CURRENT_NAME } from './item-columns.js';

// The lists of a pull request's check runs, commit statuses and reviews. GitHub's ids grow with time.

const newestFirst = { orderBy: ['id'], direction: 'DESC' as const };
const byCommit = filter(word, 'head_sha = ?');

export const checkRunList = defineList({
  ...newestFirst,
  item: checkRunItem,
  computed: UNDER_CURRENT_NAME,
  from: 'github_check_runs',
  filters: {
    repository: byRepository,
    ...timeRange('startedAt', 'started_at'),
    headSha: byCommit,
    name: filter(word, 'name = ?'),
    status: filter(word, 'status = ?'),
    conclusion: filter(word, 'conclusion = ?'),
  },
});

export const commitStatusList = defineList({
  ...newestFirst,
  item: commitStatusItem,
  // Its URL is the outside service's, which a rename does not change.
  computed: { repository: UNDER_CURRENT_NAME.repository },
  from: 'github_commit_statuses',
  filters: {
    repository: byRepository,
    ...timeRange('githubCreatedAt', 'github_created_at'),
    headSha: byCommit,
    context: filter(word, 'lower(context) = lower(?)'),
    state: filter(word, 'state = ?'),
  },
});

export const reviewList = defineList({
  ...newestFirst,
  item: reviewItem,
  computed: UNDER_CURRENT_NAME,
  from: 'github_reviews',
  filters: {
    repository: byRepository,
    ...timeRange('submittedAt', 'submitted_at'),
    pullRequestId: filter(z.optional(githubId), 'pull_request_id = ?'),
    author: byAuthor,
    state: filter(word, 'state = ?'),
  },
});

export type CheckRunFilter = FilterOf<typeof checkRunList>;
export type CommitStatusFilter = FilterOf<typeof commitStatusList>;
export type ReviewFilter = FilterOf<typeof reviewList>;

/** Whether the row `c` is of the head of the pull request `p`. The `+ 0` keeps the planner on the commit's index. */
export const OF_HEAD = 'c.head_sha = p.head_sha AND c.repository_id + 0 = p.repository_id';
