import type { Sql } from '../../platform/postgres/database.js';
import type { Changes } from './changes.js';
import { applyJobEvents } from './jobs/changes.js';
import type { Snapshots } from './snapshots/event.js';
import { pullRequestChanges, tiedLosers } from './snapshots/pull-request.js';
import type { Rename } from './snapshots/rename.js';
import { upsertComments } from './tables/comments.js';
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
import { noteActivities } from './tables/threads.js';
import { upsertNewest } from './tables/upsert-newest.js';
import { upsertWorkflowRuns } from './tables/workflow-runs.js';
import { addJobChecks, upsertCheckRuns, upsertReviews } from './tables/write-checks.js';

export interface WriteOptions {
  /** Senders whose events leave a pull request's idle retry count alone, in any letter case. */
  botLogins?: string[];
}

/**
 * Writes what a batch of events says, given in order of arrival. It needs a transaction.
 * Anything else that writes to several tables should take them in this order, to avoid deadlock.
 */
export async function writeSnapshots(
  sql: Sql,
  events: Snapshots[],
  { botLogins = [] }: WriteOptions = {},
): Promise<Changes> {
  const all = <Table extends keyof Snapshots>(table: Table) =>
    events.flatMap<Snapshots[Table][number]>((event) => event[table]);
  await upsertInstallations(sql, all('installations'));
  await recordRenames(sql, all('renames'));
  const renamed = (kind: Rename['kind']) => all('renames').filter((it) => it.kind === kind);
  await upsertRepositories(sql, all('repositories'), renamed('account'), all('formerNames'));
  await linkInstallations(sql, all('installationLinks'));
  await recordCoverage(sql, all('coverageChanges'));
  await noteActivities(sql, all('activities'), botLogins);
  const changes = pullRequestChanges(all('pullRequests'), botLogins);
  const pullRequests = changes.map(({ snapshot }) => snapshot);
  const renames = renamed('label');
  const known = await lockForLabels(sql, [...pullRequests, ...all('issues')], renames);
  const moved = await applyPullRequestChanges(sql, changes, all('pullRequests'));
  await noteTies(sql, tiedLosers(all('pullRequests'), changes));
  const retargeted = await noteBaseChanges(sql, all('pullRequests'));
  await noteOpenings(sql, all('pullRequests'));
  const relabelled = await followLabelRenames(sql, 'github_pull_requests', {
    written: pullRequests,
    renames,
    known,
  });
  const issueIds = await upsertIssues(sql, all('issues'));
  const relabelledIssues = await followLabelRenames(sql, 'github_issues', {
    written: all('issues'),
    renames,
    known,
  });
  await recordConflicts(sql, all('conflicts'));
  await upsertNewest(sql, 'github_workflows', all('workflows'));
  await upsertWorkflowRuns(sql, all('workflowRuns'));
  await applyJobEvents(sql, all('runnerJobs'));
  const reviewed = await forgetPermissions(sql, all('accessChanges'));
  const reruns = (await addJobChecks(sql, all('jobChecks'))).filter((job) => job.run_attempt > 1);
  await writeChecks(sql, events);
  await upsertComments(sql, all('comments'));
  await upsertNewest(sql, 'github_merge_groups', all('mergeGroups'));
  return {
    moved,
    relabelled: relabelled.flatMap(({ id, state }) => (state === 'open' ? id : [])),
    recounted: [...retargeted, ...reviewed],
    rerun: [...all('workflowRuns'), ...reruns].map((run) => ({
      repositoryId: run.repository_id,
      headSha: run.head_sha,
    })),
    issueIds: [...issueIds, ...relabelledIssues.map(({ id }) => id)],
    relabelledIssues: relabelledIssues.flatMap(({ id, state }) => (state === 'open' ? id : [])),
  };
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
