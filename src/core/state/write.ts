import { announceIssues } from '../../features/issues/store/outbox.js';
import type { Sql } from '../../platform/postgres/database.js';
import { applyJobEvents } from './jobs/changes.js';
import type { Snapshots } from './snapshots/event.js';
import { pullRequestChanges } from './snapshots/pull-request.js';
import { upsertInstallations } from './tables/installations.js';
import { upsertIssues } from './tables/issues.js';
import { applyPullRequestChanges } from './tables/pull-requests.js';
import { linkInstallations, upsertRepositories } from './tables/repositories.js';
import { upsertWorkflowRuns } from './tables/workflow-runs.js';

export interface WriteOptions {
  /** Senders whose events leave a pull request's idle retry count alone, in any letter case. */
  botLogins?: string[];
  /** The watched repositories whose issue changes go to the outbox. */
  outbox?: string[];
}

/**
 * Writes what a batch of events says, given in order of arrival. It needs a transaction.
 * Anything else that writes to several tables should take them in this order, to avoid deadlock.
 */
export async function writeSnapshots(
  sql: Sql,
  events: Snapshots[],
  { botLogins = [], outbox = [] }: WriteOptions = {},
): Promise<void> {
  const all = <Table extends keyof Snapshots>(table: Table) =>
    events.flatMap<Snapshots[Table][number]>((event) => event[table]);
  await upsertInstallations(sql, all('installations'));
  await upsertRepositories(sql, all('repositories'));
  await linkInstallations(sql, all('installationLinks'));
  await applyPullRequestChanges(sql, pullRequestChanges(all('pullRequests'), botLogins));
  await announceIssues(sql, await upsertIssues(sql, all('issues')), outbox);
  await upsertWorkflowRuns(sql, all('workflowRuns'));
  await applyJobEvents(sql, all('runnerJobs'));
}

/** For the rest of the transaction, a longer wait for a lock is an error. */
export async function limitLockWaits(sql: Sql, timeoutMs: number): Promise<void> {
  await sql.query(`SELECT set_config('lock_timeout', $1, true)`, [`${timeoutMs}ms`]);
}
