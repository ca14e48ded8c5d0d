import { packagePath } from '../../platform/package.js';
import type { Sql } from '../../platform/postgres/database.js';
import { isOwnComment, type Wake } from '../bot-queue/rules/wake.js';
import { wakeBots } from '../bot-queue/store.js';
import { applyJobEvents } from './jobs/changes.js';
import type { Snapshots } from './snapshots/event.js';
import { pullRequestChanges } from './snapshots/pull-request.js';
import type { Rename } from './snapshots/rename.js';
import { recordConflicts } from './tables/conflicts.js';
import { upsertInstallations } from './tables/installations.js';
import { upsertIssues } from './tables/issues.js';
import { applyPullRequestChanges, noteOpenings } from './tables/pull-requests.js';
import { followLabelRenames, lockForLabels, recordRenames } from './tables/renames.js';
import { linkInstallations, upsertRepositories } from './tables/repositories.js';
import { upsertNewest } from './tables/upsert-newest.js';
import { upsertWorkflowRuns } from './tables/workflow-runs.js';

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
  const { botLogins = [], hooks = [] } = options;
  const all = <Table extends keyof Snapshots>(table: Table) =>
    events.flatMap<Snapshots[Table][number]>((event) => event[table]);
  await upsertInstallations(sql, all('installations'));
  await recordRenames(sql, all('renames'));
  const renamed = (kind: Rename['kind']) => all('renames').filter((it) => it.kind === kind);
  await upsertRepositories(sql, all('repositories'), renamed('account'));
  await linkInstallations(sql, all('installationLinks'));
  const changes = pullRequestChanges(all('pullRequests'), botLogins);
  const pullRequests = changes.map(({ snapshot }) => snapshot);
  const renames = renamed('label');
  const known = await lockForLabels(sql, [...pullRequests, ...all('issues')], renames);
  await applyPullRequestChanges(sql, changes);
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
  const wakes = relabelled
    .filter(({ state }) => state === 'open')
    .map(({ id }): Wake => ({ kind: 'pull_request', pullRequestId: id }));
  await writeChecksAndWake(sql, events, options, wakes);
}

export async function writeChecksAndWake(
  sql: Sql,
  events: Snapshots[],
  { appId, botLogins = [] }: WriteOptions,
  more: Wake[] = [],
): Promise<void> {
  await upsertNewest(
    sql,
    'github_check_runs',
    events.flatMap(({ checkRuns }) => checkRuns),
  );
  await upsertNewest(
    sql,
    'github_commit_statuses',
    events.flatMap(({ commitStatuses }) => commitStatuses),
  );
  await upsertNewest(
    sql,
    'github_reviews',
    events.flatMap(({ reviews }) => reviews),
  );
  await wakeBots(
    sql,
    [...events.flatMap(({ wakes }) => wakes), ...more].filter(
      (wake) => !isOwnComment(wake, appId, botLogins),
    ),
  );
}
