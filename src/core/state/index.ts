import { claimSettings } from '../claim-settings.js';
import { neededBy, usefulEvents } from '../doctor/rules/needs.js';
import type { Feature } from '../feature.js';
import type { Expiring } from '../retention.js';
import { pullRequestPage, pullRequestsPage, searchPullRequests } from './pages/pull-requests.js';
import { pullRequestsRoutes } from './pull-request-routes.js';
import { OF_HEAD } from './tables/checks.js';
import { EXPIRING_COMMENTS } from './tables/comments.js';
import { whyPullRequest, whyRepository } from './why.js';

const unlessOpen = (table: string, condition: string): Expiring => ({
  table: `${table} c`,
  where: `updated_at < $1 AND NOT EXISTS (SELECT FROM github_pull_requests p WHERE p.state = 'open' AND ${condition})`,
  keptMs: ({ retention }) => retention,
});

/** The tables that hold GitHub's present state, with the pages and routes of pull requests. */
export const stateFeature: Feature = {
  settings: { claims: claimSettings },
  routes: [pullRequestsRoutes],
  pages: [pullRequestsPage, pullRequestPage],
  menu: { 'Pull requests': 'pull-requests' },
  why: async (inquiry, reference) =>
    (await whyPullRequest(inquiry, reference)) ?? whyRepository(inquiry, reference),
  search: searchPullRequests,
  needs: () => ({
    permissions: [
      ...neededBy('every request', { metadata: 'read' }),
      ...neededBy('the table of pull requests', { pull_requests: 'read' }),
    ],
    events: [
      { name: 'pull_request', by: 'the table of pull requests' },
      ...usefulEvents({
        workflow_run: 'the table of runs',
        workflow_job: 'the table of jobs',
        issues: 'the table of issues',
        check_run: 'the table of checks',
        status: 'the table of statuses',
        pull_request_review: 'the table of reviews',
        issue_comment: 'the table of comments',
        repository: 'renamed repositories',
        label: 'renamed labels',
        installation_target: 'renamed accounts',
      }),
    ],
  }),
  expiring: {
    checkRuns: unlessOpen('github_check_runs', OF_HEAD),
    commitStatuses: unlessOpen('github_commit_statuses', OF_HEAD),
    runAttempts: unlessOpen('github_workflow_run_attempts', OF_HEAD),
    jobChecks: unlessOpen('github_job_checks', OF_HEAD),
    permissions: {
      table: 'github_permissions',
      where: 'asked_at < $1',
      keptMs: ({ retention }) => retention,
    },
    reviews: unlessOpen('github_reviews', 'p.id = c.pull_request_id'),
    ...EXPIRING_COMMENTS,
    mergeGroups: {
      table: 'github_merge_groups',
      where: 'updated_at < $1',
      keptMs: ({ retention }) => retention,
    },
  },
};
