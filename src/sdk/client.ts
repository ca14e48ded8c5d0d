import {
  checkRunItem,
  commitStatusItem,
  reviewItem,
  type CheckRunItem,
  type CommitStatusItem,
  type ReviewItem,
} from '../core/state/items.js';
import type {
  CheckRunFilter,
  CommitStatusFilter,
  ReviewFilter,
} from '../core/state/tables/checks.js';
import { readVariables } from '../platform/settings/environment.js';
import type { Temporal } from '../platform/temporal/connection.js';
import type { TemporalOptions } from '../platform/temporal/options.js';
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
import type { Loops } from './loops.js';
import { projectJobs, projects } from './projects.js';
import { pullRequests } from './pull-requests.js';
import { createRequest, type Request } from './request.js';
import { runs } from './runs.js';
import { workflowRuns } from './workflow-runs.js';

/** Whatever is left out comes from the environment, `.env` or the local stack, as for the CLI. */
export interface ConnectOptions extends Partial<TemporalOptions>, Partial<AdminOptions> {
  /** From `hookwarden bots add`. It works only for that bot's queue and its repositories' state. */
  botToken?: string;
  /** The deadline of each call to the admin API. The default is 10 s. */
  adminTimeoutMs?: number;
}

export type Hookwarden = Loops & ReturnType<typeof resources>;

type LoopsModule = typeof import('./loops.js');

/**
 * A client for the loops and the admin API. Each is reached, and its settings checked, on first
 * use, so a program needs only those of the one that it uses. Every call has a deadline.
 */
export function connect(options: ConnectOptions = {}): Promise<Hookwarden> {
  return Promise.resolve().then(() => {
    const { adminUrl, adminToken, botToken, adminTimeoutMs, ...temporal } = options;
    const variables = readVariables();
    const request = (asBot: boolean) =>
      createRequest(
        () => adminOptions(variables, { adminUrl, adminToken, botToken }, asBot),
        adminTimeoutMs,
      );
    return {
      ...lazyLoops(({ openLoops }) => openLoops(variables, temporal)),
      ...resources(request(false), request(true)),
    };
  });
}

/** The same, on a connection to Temporal that the caller already has. */
export function createClient(temporal: Temporal): Hookwarden {
  return {
    ...lazyLoops(({ createLoops }) => createLoops(temporal)),
    ...resources(createRequest(() => adminOptions(readVariables(), {}))),
    close: () => temporal.close(),
  };
}

function resources(request: Request, asBot = request) {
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

/** Temporal's client takes half a second to load, which a bot that only claims is spared. */
function lazyLoops(open: (module: LoopsModule) => Loops): Loops {
  let opening: Promise<Loops> | undefined;
  const forward = <Name extends keyof Loops>(name: Name) =>
    (async (...args: unknown[]) => {
      const loops = await (opening ??= import('./loops.js').then(open));
      return (loops[name] as (...args: unknown[]) => Promise<unknown>)(...args);
    }) as Loops[Name];
  return {
    start: forward('start'),
    trigger: forward('trigger'),
    pause: forward('pause'),
    resume: forward('resume'),
    stop: forward('stop'),
    status: forward('status'),
    run: forward('run'),
    startRun: forward('startRun'),
    close: async () => (await opening?.catch(() => undefined))?.close(),
  };
}
