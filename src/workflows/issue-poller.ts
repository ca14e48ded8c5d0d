import type { IssuePollerSteps } from '../activities/issue-poller.js';
import { NO_CREDENTIALS } from '../runtime/runs/run.js';
import { loop } from './loop.js';

const NOTHING = { ticks: 0, github_calls: 0, not_modified: 0, issues: 0, events: 0, deferred: 0 };

export const issuePoller = loop<IssuePollerSteps>(
  'issue-poller',
  async ({ run, steps, window }) => ({
    event: 'issues_polled',
    repository: run.repository,
    ...NOTHING,
    ...((await window(steps.pollIssues)) ?? NO_CREDENTIALS),
  }),
);
