import type { JOB_CAUSES, JOB_STATUSES } from '../../../contracts/jobs.js';

export type JobStatus = (typeof JOB_STATUSES)[number];
export type JobCause = (typeof JOB_CAUSES)[number];

/** The columns of `runner_jobs` that the lifecycle reads. */
export interface Job {
  id: string;
  revision: number;
  version: string;
  status: JobStatus;
  conclusion: string | null;
  github_status: string | null;
  run_attempt: number;
  lower_labels: string[];
  enqueued_at: Date;
  started_at: Date | null;
  claim_token: string | null;
  claimed_by: string | null;
  claimed_at: Date | null;
  claim_count: number;
  approved_at: Date | null;
  running_at: Date | null;
  maybe_waiting: boolean;
  suspected_at: Date | null;
  last_answer: string | null;
  checked_at: Date | null;
  check_count: number;
  next_check_at: Date | null;
}

export interface Transition {
  from_status: JobStatus | null;
  to_status: JobStatus;
  conclusion: string | null;
  cause: JobCause;
  detail: string | null;
}

/** Columns to write onto a job that has not changed since it was read, and the history that goes with them. */
export interface JobChange {
  job: Pick<Job, 'id' | 'revision' | 'status'>;
  patch: Record<string, unknown>;
  transitions: Transition[];
}

export interface Move {
  to: JobStatus;
  cause: JobCause;
  conclusion?: string | null;
  detail?: string;
}

const NO_CLAIM = { claim_token: null, claimed_by: null, claimed_at: null };
const RESET_LOOK_UPS = {
  suspected_at: null,
  maybe_waiting: false,
  check_count: 0,
  next_check_at: null,
};

/**
 * Every change of status, from any cause, is made here. So no job completes or goes back to the
 * queue with its claim still held, or without a row in its history.
 */
export function moveJob(
  job: Pick<Job, 'id' | 'revision' | 'status'>,
  { to, cause, conclusion = null, detail }: Move,
  now: Date,
  columns: Record<string, unknown> = {},
): JobChange {
  const outcome = to === 'completed' ? conclusion : null;
  return {
    job,
    patch: {
      ...RESET_LOOK_UPS,
      running_at: null,
      completed_at: to === 'completed' ? now : null,
      ...(to !== 'running' && NO_CLAIM),
      ...(job.status === 'waiting' && to === 'queued' && { approved_at: now }),
      ...columns,
      status: to,
      conclusion: outcome,
    },
    transitions: [
      {
        from_status: job.status,
        to_status: to,
        conclusion: outcome,
        cause,
        detail: detail ?? null,
      },
    ],
  };
}

/** Our `stale` is a guess. GitHub has a conclusion of that name too, which is none. */
export function isProvisional({
  status,
  conclusion,
  github_status,
}: Pick<Job, 'status' | 'conclusion' | 'github_status'>): boolean {
  return status === 'completed' && conclusion === 'stale' && github_status !== 'completed';
}

/** It waits for its concurrency group, and not for an approval. */
export function isPending(job: Pick<Job, 'status' | 'github_status'>): boolean {
  return job.status === 'waiting' && job.github_status === 'pending';
}
