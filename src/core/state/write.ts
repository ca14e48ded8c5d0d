import { packagePath } from '../../platform/package.js';
import type { Sql } from '../../platform/postgres/database.js';
import { isOwnComment, wakeOfMove, type Wake } from '../bot-queue/rules/wake.js';
import { wakeBots } from '../bot-queue/wake.js';
import { applyJobEvents } from './jobs/changes.js';
import type { Snapshots } from './snapshots/event.js';
import { pullRequestChanges, tiedLosers } from './snapshots/pull-request.js';
import type { Rename } from './snapshots/rename.js';
import { recordConflicts } from './tables/conflicts.js';
import { upsertInstallations } from './tables/installations.js';
import { upsertIssues } from './tables/issues.js';
import { forgetPermissions } from './tables/permissions.js';
import {
  applyPullRequestChanges,
  noteBaseChanges,
  noteOpenings,
  noteTies,
} from './tables/pull-requests.js';
import { followLabelRenames, lockForLabels, recordRenames } from './tables/renames.js';
import { linkInstallations, recordCoverage, upsertRepositories } from './tables/repositories.js';
import { upsertNewest } from './tables/upsert-newest.js';
import { upsertWorkflowRuns } from './tables/workflow-runs.js';
import { addJobChecks, upsertCheckRuns, upsertReviews } from './tables/write-checks.js';

/**
 * What a feature writes along with the state tables. Batches are applied on another thread, so a hook
 * is plain data: the path of a module under `dist/` that exports `onApply`, and its options.
 */
export interface ApplyHook {
  module: string;
  options: unknown;
}

export type OnApply<Options> = (
  sql: Sql,
  written: { events: Snapshots[]; issueIds: string[] },
  options: Options,
) => Promise<unknown>;

export interface WriteOptions {
  /** Senders whose events leave a pull request's idle retry count alone, in any letter case. */
  botLogins?: string[];
  /** Our own App, whose comments wake no bot. */
  appId?: string | undefined;
  hooks?: ApplyHook[];
}

/**
 * Writes what a batch of events says, given in order of arrival. It needs a transaction.
 * Anything else that writes to several tables should take them in this order, to avoid deadlock.
 */
export async function writeSnapshots(
  sql: Sql,
  events: Snapshots[],
  options: WriteOptions = {},
): Promise<void> {
  const { appId, botLogins = [], hooks = [] } = options;
  const all = <Table extends keyof Snapshots>(table: Table) =>
    events.flatMap<Snapshots[Table][number]>((event) => event[table]);
  await upsertInstallations(sql, all('installations'));
  await recordRenames(sql, all('renames'));
  const renamed = (kind: Rename['kind']) => all('renames').filter((it) => it.kind === kind);
  await upsertRepositories(sql, all('repositories'), renamed('account'), all('formerNames'));
  await linkInstallations(sql, all('installationLinks'));
  await recordCoverage(sql, all('coverageChanges'));
  const changes = pullRequestChanges(all('pullRequests'), botLogins);
  const pullRequests = changes.map(({ snapshot }) => snapshot);
  const renames = renamed('label');
  const known = await lockForLabels(sql, [...pullRequests, ...all('issues')], renames);
  const moved = await applyPullRequestChanges(sql, changes);
  await noteTies(sql, tiedLosers(all('pullRequests'), changes));
  const retargeted = await noteBaseChanges(sql, all('pullRequests'));
  await noteOpenings(sql, all('pullRequests'));
  const relabelled = await followLabelRenames(sql, 'github_pull_requests', {
    written: pullRequests,
    renames,
    known,
  });
  const issueIds = [
    ...(await upsertIssues(sql, all('issues'))),
    ...(
      await followLabelRenames(sql, 'github_issues', { written: all('issues'), renames, known })
    ).map(({ id }) => id),
  ];
  await recordConflicts(sql, all('conflicts'));
  await upsertWorkflowRuns(sql, all('workflowRuns'));
  await applyJobEvents(sql, all('runnerJobs'));
  for (const { module, options } of hooks) {
    const { onApply } = (await import(packagePath(`dist/${module}`))) as {
      onApply: OnApply<unknown>;
    };
    await onApply(sql, { events, issueIds }, options);
  }
  const reviewed = await forgetPermissions(sql, all('accessChanges'));
  const reruns = (await addJobChecks(sql, all('jobChecks'))).filter((job) => job.run_attempt > 1);
  await writeChecks(sql, events);
  const wakes: Wake[] = [
    ...all('wakes').filter((wake) => !isOwnComment(wake, appId, botLogins)),
    ...moved.map(wakeOfMove),
    {
      kinds: ['pull_request'],
      ids: relabelled.flatMap(({ id, state }) => (state === 'open' ? id : [])),
    },
    { kinds: ['reviews'], ids: [...retargeted, ...reviewed] },
    // Runs and jobs say which of two checks with one name replaces the other.
    ...[...all('workflowRuns'), ...reruns].map((run): Wake => ({
      kinds: ['checks'],
      repositoryId: run.repository_id,
      headSha: run.head_sha,
      ifNameRepeats: true,
    })),
  ];
  await wakeBots(
    sql,
    wakes.filter(({ ids }) => ids?.length !== 0),
  );
}

export async function writeChecks(sql: Sql, events: Snapshots[]): Promise<void> {
  await upsertCheckRuns(
    sql,
    events.flatMap(({ checkRuns }) => checkRuns),
  );
  await upsertNewest(
    sql,
    'github_commit_statuses',
    events.flatMap(({ commitStatuses }) => commitStatuses),
  );
  await upsertReviews(
    sql,
    events.flatMap(({ reviews }) => reviews),
  );
}
