import { isPending, type JobStatus } from '../jobs/job.js';
import { id, integer, labels, requiredId, text, time, type Fields } from './fields.js';
import { versioned } from './version.js';

export type RunnerJobSnapshot = ReturnType<typeof runnerJobSnapshot>;

export interface JobOrigin {
  repositoryId: string | null;
  installationId: string | null;
  /** Stands in for the job's age if it has no time at all, since every job must grow old. */
  receivedAt: Date;
}

/** An event's action and its job's status can disagree. The one that is further along is right. */
function lifecycleStatus(...words: (string | null)[]): JobStatus {
  if (words.includes('completed')) return 'completed';
  if (words.includes('in_progress')) return 'running';
  // A job is pending behind a concurrency group, where no runner can take it.
  return words.includes('waiting') || words.includes('pending') ? 'waiting' : 'queued';
}

export function runnerJobSnapshot(job: Fields, origin: JobOrigin, action: string | null = null) {
  const githubStatus = text(job.status);
  const startedAt = time(job.started_at);
  const columns = {
    id: requiredId(job, 'workflow_job'),
    repository_id: origin.repositoryId,
    installation_id: origin.installationId,
    url: text(job.html_url),
    run_id: id(job.run_id),
    run_attempt: integer(job.run_attempt) ?? 1,
    name: text(job.name),
    workflow_name: text(job.workflow_name),
    status: lifecycleStatus(githubStatus, action),
    github_status: githubStatus,
    conclusion: text(job.conclusion),
    labels: labels(job.labels),
    runner_name: text(job.runner_name),
    head_branch: text(job.head_branch),
    head_sha: text(job.head_sha),
    // Older Enterprise Servers send no `created_at`.
    enqueued_at: time(job.created_at) ?? startedAt,
    started_at: startedAt,
    completed_at: time(job.completed_at),
  };
  const snapshot = versioned(columns, [
    columns.run_attempt,
    columns.status === 'completed',
    columns.status === 'running',
    columns.conclusion !== null,
    columns.completed_at,
    // Any other status outranks `pending`, whatever time GitHub fills in.
    isPending(columns) ? null : startedAt,
    // A gated job is queued both before and after it waits, and nothing says which this is.
    // Wrongly queued costs an idle runner. Wrongly waiting would leave the job without one.
    columns.status === 'queued',
    columns.runner_name !== null,
  ]);
  return { ...snapshot, enqueued_at: columns.enqueued_at ?? origin.receivedAt.toISOString() };
}
