import {
  checkRunItem,
  commitStatusItem,
  reviewItem,
  type CheckRunFilter,
  type CheckRunItem,
  type CommitStatusFilter,
  type CommitStatusItem,
  type ReviewFilter,
  type ReviewItem,
} from '../contracts/pull-requests.js';
import { readVariables } from '../platform/settings/environment.js';
import { adminOptions, type AdminOptions } from './admin-options.js';
import { alerts } from './alerts.js';
import { backfill } from './backfill.js';
import { bots } from './bots.js';
import { certificates } from './certificates.js';
import { checks } from './checks.js';
import { collection } from './collection.js';
import { deliveries } from './deliveries.js';
import { destinations } from './destinations.js';
import { issues } from './issues.js';
import { jobs } from './jobs.js';
import { projectJobs, projects } from './projects.js';
import { pullRequests } from './pull-requests.js';
import { createRequest, type Request } from './request.js';
import { runs } from './runs.js';
import { workflowRuns } from './workflow-runs.js';

/** Whatever is left out comes from the environment, `.env` or the local stack, as for the CLI. */
export interface ConnectOptions extends Partial<AdminOptions> {
  /** From `hookwarden bots add`. It works only for that bot's queue and its repositories' state. */
  botToken?: string;
  /** The deadline of each call to the admin API. The default is 10 s. */
  adminTimeoutMs?: number;
}

export type Hookwarden = ReturnType<typeof resources>;

/** A client of the admin API. It is reached, and the settings are checked, on first use. Every call has a deadline. */
export function connect({ adminTimeoutMs, ...given }: ConnectOptions = {}): Promise<Hookwarden> {
  return Promise.resolve().then(() => {
    const variables = readVariables();
    const request = (asBot: boolean) =>
      createRequest(() => adminOptions(variables, given, asBot), adminTimeoutMs);
    return resources(request(false), request(true));
  });
}

function resources(request: Request, asBot: Request) {
  return {
    bots: bots(request, asBot),
    deliveries: deliveries(request),
    destinations: destinations(request),
    pullRequests: pullRequests(request),
    checkRuns: collection<CheckRunFilter, CheckRunItem>(request, 'check-runs', {
      item: checkRunItem,
      detail: checkRunItem,
    }),
    commitStatuses: collection<CommitStatusFilter, CommitStatusItem>(request, 'commit-statuses', {
      item: commitStatusItem,
      detail: commitStatusItem,
    }),
    reviews: collection<ReviewFilter, ReviewItem>(request, 'reviews', {
      item: reviewItem,
      detail: reviewItem,
    }),
    issues: issues(request),
    workflowRuns: workflowRuns(request),
    jobs: jobs(request),
    runs: runs(request),
    alerts: alerts(request),
    certificates: certificates(request),
    projects: projects(request),
    projectJobs: projectJobs(request),
    backfill: backfill(request),
    ...checks(request),
  };
}
