import type { RunnerJobSnapshot } from '../snapshots/runner-job.js';
import { moveJob, type Job, type JobCause, type JobChange } from './job.js';

// A claim starts a runner, but GitHub gives that runner any job that fits its labels.

export type Started = RunnerJobSnapshot & { runner_name: string; started_at: string };

export const hasStarted = (event: RunnerJobSnapshot): event is Started =>
  (event.status === 'running' || event.status === 'completed') &&
  event.runner_name !== null &&
  event.started_at !== null;

/** GitHub's times are whole seconds. */
const startedAfter = ({ started_at }: Started, claimedAt: Date | null) =>
  claimedAt !== null && Date.parse(started_at) + 1000 > claimedAt.getTime();

/**
 * What a job's start does to the jobs whose claim its runner holds. `started` is that job's row from
 * before the event. Such a job is queued again. But if another runner was started for `started`, that
 * one is now spare and takes over the claim, or the pool would start a runner too many.
 */
export function displace(
  event: Started,
  started: Job | undefined,
  jobs: Job[],
  cause: JobCause,
  now: Date,
): JobChange[] {
  if (started?.github_status === 'in_progress' || started?.github_status === 'completed') return [];
  const displaced = jobs.filter(
    (job) =>
      job.id !== event.id &&
      job.claimed_by === event.runner_name &&
      job.github_status !== 'in_progress' &&
      startedAfter(event, job.claimed_at),
  );
  const spare = started?.claimed_by === event.runner_name ? undefined : started;
  const heir =
    spare?.claimed_by &&
    displaced.find((job) => job.lower_labels.every((label) => spare.lower_labels.includes(label)));
  const detail = `${event.runner_name} took job ${event.id} instead`;
  return displaced.map((job) =>
    job === heir
      ? { job, patch: { claimed_by: spare?.claimed_by }, transitions: [] }
      : moveJob(job, { to: 'queued', cause, detail }, now),
  );
}
