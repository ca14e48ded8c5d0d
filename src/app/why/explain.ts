import { cleanupWorker } from '../../activities/cleanup.js';
import { hooksWorker } from '../../activities/hooks.js';
import { idlePullRequestsWorker } from '../../activities/idle-pull-requests.js';
import { maintenanceWorker } from '../../activities/maintenance.js';
import { explainDelivery, explainMissed } from '../../core/deliveries/rules/why.js';
import { findDeliveryDetail } from '../../core/deliveries/store/history.js';
import { findRepositoryIds } from '../../core/state/tables/filters.js';
import { findIssue, listIssues } from '../../core/state/tables/issues.js';
import { listPullRequests } from '../../core/state/tables/pull-requests.js';
import { findWatched } from '../../core/state/tables/watched-repositories.js';
import { findWorkflowRun } from '../../core/state/tables/workflow-runs.js';
import type { Explanation } from '../../core/why/explanation.js';
import { hostOf, parseThing, type Thing } from '../../core/why/thing.js';
import { whyLoopIsIdle, type WhyContext } from '../../core/why/timing.js';
import { withIdlePolicy } from '../../features/bots/idle/store.js';
import { explainPullRequest } from '../../features/bots/rules/why.js';
import { explainIssue } from '../../features/issues/rules/why.js';
import { logSources } from '../../features/recovery/sources.js';
import { explainJob } from '../../features/runner-jobs/rules/why.js';
import { findJobDetail, findJobRow } from '../../features/runner-jobs/store/detail.js';
import { explainDeletedRun, explainRun } from '../../features/workflow-runs/rules/why.js';
import { DAY } from '../../platform/duration.js';
import { deliveryLogDays, hasCredentials } from '../../platform/github/options.js';
import type { Database } from '../../platform/postgres/database.js';
import { settingsOf, type Config } from '../../runtime/config.js';
import type { Monitor } from '../health/monitor.js';
import {
  findDeletedRun,
  findIdlePlace,
  findMissedDelivery,
  findQueueFacts,
  findRunFacts,
} from './store.js';
import { explainUnknown } from './unknown.js';

export interface WhyParts {
  config: Config;
  db: Database;
  monitor: Monitor;
}

type Inquiry = WhyParts & { outlook: WhyContext };
type Of<Kind> = Extract<Thing, { kind: Kind }>;
type Found = Promise<Explanation | undefined>;

/**
 * The state of a thing, why, and what happens next and when. One that we have no row of has the
 * kind `unknown`. Text that names no thing throws a `UsageError`.
 */
export async function explain(parts: WhyParts, typed: string): Promise<Explanation> {
  const thing = parseThing(typed);
  const inquiry = { ...parts, outlook: await readOutlook(parts) };
  const answer = (await find(inquiry, thing)) ?? (await unknown(inquiry, thing));

  const host = hostOf(answer.url);
  if (thing.host !== null && host !== null && host !== thing.host)
    answer.why.unshift(`You asked about ${thing.host}, but this row came from ${host}.`);
  const stalled = thing.kind !== 'delivery' && whyLoopIsIdle(inquiry.outlook, 'service');
  if (stalled) answer.why.push(`Newer events may be waiting to be applied: ${stalled}.`);
  return answer;
}

async function readOutlook({ config, monitor }: WhyParts): Promise<WhyContext> {
  const { workers } = await monitor.report();
  return {
    nowMs: Date.now(),
    hasCredentials: hasCredentials(config.env),
    loops: workers.map((loop) => {
      const own = config.settings.workers[loop.worker];
      return { ...loop, sleepMs: own?.sleepBetweenCycles ?? 0, enabled: own?.enabled ?? false };
    }),
  };
}

function find(inquiry: Inquiry, thing: Thing): Found {
  switch (thing.kind) {
    case 'numbered':
      return numbered(inquiry, thing);
    case 'run':
      return run(inquiry, thing);
    case 'job':
      return job(inquiry, thing);
    case 'delivery':
      return delivery(inquiry, thing);
  }
}

/** Pull requests and issues share their numbers, and GitHub takes either address for either. */
async function numbered(inquiry: Inquiry, { repository, number }: Of<'numbered'>): Found {
  // Last by name, for a pull request that was written by hand and has no repository id.
  for (const key of [...(await findRepositoryIds(inquiry.db, repository)), repository]) {
    const filter = { repository: key, number, limit: 1 };
    const answer = (await pullRequest(inquiry, filter)) ?? (await issue(inquiry, filter));
    if (answer) return answer;
  }
  return undefined;
}

type Filter = { repository: string; number: number; limit: number };

async function pullRequest({ db, config, outlook }: Inquiry, filter: Filter): Found {
  const [item] = (await listPullRequests(db, filter)).items;
  if (!item) return undefined;
  const policy = {
    ...settingsOf(config, idlePullRequestsWorker),
    leaseMs: config.settings.claims.lease,
  };
  const idle =
    item.state === 'open' && item.processingState === 'PROCESSED'
      ? await withIdlePolicy(db, policy, (sql) => findIdlePlace(sql, item.id))
      : { place: null, due: 0 };
  const facts = { pullRequest: item, idle, ...(await findQueueFacts(db, item.id)) };
  return explainPullRequest(facts, policy, outlook);
}

async function issue({ db, config, outlook }: Inquiry, filter: Filter): Found {
  const first = async (removed: boolean) => (await listIssues(db, { ...filter, removed })).items[0];
  const listed = (await first(false)) ?? (await first(true));
  const item = listed && (await findIssue(db, listed.id));
  if (!item) return undefined;
  const watched = await findWatched(db, config.settings.repositories);
  const polledAs = watched.find(({ id }) => id === item.repositoryId)?.name ?? null;
  return explainIssue(item, polledAs, outlook);
}

async function run({ db, config, outlook }: Inquiry, { id, attempt }: Of<'run'>): Found {
  const item = await findWorkflowRun(db, id);
  if (!item) {
    const gone = await findDeletedRun(db, id);
    return gone && explainDeletedRun(id, gone, outlook.nowMs);
  }
  const { finishedRetention } = settingsOf(config, cleanupWorker);
  const policy = { ...settingsOf(config, maintenanceWorker), finishedRetention };
  return explainRun({ run: item, ...(await findRunFacts(db, id)) }, attempt, policy, outlook);
}

async function job({ db, config, outlook }: Inquiry, { id, runId }: Of<'job'>): Found {
  const { jobs } = config.settings;
  const [detail, row] = await Promise.all([findJobDetail(db, id, jobs), findJobRow(db, id)]);
  if (!detail || !row) return undefined;
  // The number in an older address may happen to be the id of another run's job.
  if (runId !== null && detail.runId !== null && detail.runId !== runId) return undefined;
  const { finishedRetention } = settingsOf(config, cleanupWorker);
  return explainJob({ detail, row }, { ...jobs, finishedRetention }, outlook);
}

async function delivery({ db, config, outlook }: Inquiry, thing: Of<'delivery'>): Found {
  const { settings, env } = config;
  for (const id of new Set([thing.id, thing.id.toLowerCase()])) {
    // In this order: a recovery between the two reads must not look like a deletion.
    const missed = await findMissedDelivery(db, id);
    const held = await findDeliveryDetail(db, id);
    if (held) {
      const policy = {
        retention: settingsOf(config, cleanupWorker).retention,
        addressCheck: settings.addressCheck.enabled,
        destinations: settings.destinations.map(({ name }) => name),
      };
      return explainDelivery(held, policy, outlook);
    }
    if (missed) {
      const logs = { sources: checkedLogs(config), logMs: deliveryLogDays(env) * DAY };
      return explainMissed(missed, { ...settingsOf(config, hooksWorker), ...logs }, outlook);
    }
  }
  return undefined;
}

async function unknown({ db, config, outlook }: Inquiry, thing: Thing): Promise<Explanation> {
  const facts = {
    ...settingsOf(config, cleanupWorker),
    repositoryKnown:
      thing.kind !== 'delivery' && (await findRepositoryIds(db, thing.repository)).length > 0,
    hasSources: checkedLogs(config).length > 0,
    logDays: deliveryLogDays(config.env),
  };
  return explainUnknown(thing, facts, outlook);
}

function checkedLogs(config: Config): string[] {
  const kind = config.env.GITHUB_APP_ID === undefined ? 'token' : 'app';
  return [...logSources({ kind }, settingsOf(config, hooksWorker)).keys()];
}
