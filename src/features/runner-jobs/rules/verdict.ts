import { moveJob, type Job, type JobChange, type Move } from '../../../core/state/jobs/job.js';
import type { RunnerJobSnapshot } from '../../../core/state/snapshots/runner-job.js';
import { exponentialBackoffMs } from '../../../platform/backoff.js';
import { backstopMs, type JobPolicy } from './clocks.js';

/** The result of a look-up. A look-up that was deferred has none, and never gets here. */
export type Finding =
  | { kind: 'found'; job: RunnerJobSnapshot }
  /** A 404, while the repository's runs can be listed. */
  | { kind: 'gone' }
  | { kind: 'unverified'; reason: string };

export const JOB_VERDICTS = [
  'completed',
  'gone',
  'running',
  'waiting',
  'approved',
  'requeued',
  'second_look',
  'stale',
  'left',
] as const;
export type JobVerdict = (typeof JOB_VERDICTS)[number];

/** The decision table of the reapers that ask GitHub. */
export function jobVerdict(job: Job, finding: Finding, policy: JobPolicy, now: Date): JobVerdict {
  const overdue = now.getTime() >= backstopMs(job, policy);
  if (finding.kind === 'gone') return 'gone';
  const githubStatus = finding.kind === 'found' ? finding.job.github_status : null;
  switch (githubStatus) {
    case 'completed':
      return 'completed';
    case 'in_progress':
      return job.status === 'running' ? 'left' : 'running';
    case 'queued':
    case 'requested':
    case 'pending':
      if (job.status === 'waiting' && githubStatus !== 'pending') return 'approved';
      if (job.status !== 'running') return overdue ? 'stale' : 'left';
      // GitHub's API lags behind a runner that has just taken the job. Any transition or event
      // clears the suspicion, so a second look-up cannot requeue a job that was claimed anew.
      return job.suspected_at &&
        now.getTime() - job.suspected_at.getTime() >= policy.secondLookAfter
        ? 'requeued'
        : 'second_look';
    case 'waiting':
      if (job.status === 'waiting') return overdue ? 'stale' : 'left';
      return job.status === 'running' ? 'left' : 'waiting';
    default:
      // No answer, or a status that GitHub has added since.
      return overdue ? 'stale' : 'left';
  }
}

export function describeFinding(finding: Finding): string {
  if (finding.kind === 'gone') return 'GitHub no longer has the job';
  if (finding.kind === 'unverified') return `not verified: ${finding.reason}`;
  const { github_status: status, conclusion } = finding.job;
  return `GitHub says ${status ?? 'nothing'}${conclusion === null ? '' : ` (${conclusion})`}`;
}

const MOVES = {
  gone: 'completed',
  approved: 'queued',
  requeued: 'queued',
  stale: 'completed',
} as const;

/** The verdict as a change to the row, with the time of the next look-up. */
export function applyVerdict(
  job: Job,
  finding: Finding,
  policy: JobPolicy,
  now: Date,
): { verdict: JobVerdict; change: JobChange } {
  const verdict = jobVerdict(job, finding, policy, now);
  const detail = describeFinding(finding);
  const checked = { last_answer: detail, checked_at: now };
  const answer = finding.kind === 'found' ? finding.job : undefined;

  if (verdict === 'second_look') {
    const suspectedAt = job.suspected_at ?? now;
    const next = new Date(suspectedAt.getTime() + policy.secondLookAfter);
    return {
      verdict,
      change: {
        job,
        patch: { ...checked, suspected_at: suspectedAt, next_check_at: next },
        transitions: [],
      },
    };
  }
  if (verdict === 'left') {
    const settled = answer && { suspected_at: null, maybe_waiting: false };
    const patch = { ...checked, ...settled, ...nextLookUp(job, job.check_count + 1, policy, now) };
    return { verdict, change: { job, patch, transitions: [] } };
  }

  const move: Move = {
    to: verdict in MOVES ? MOVES[verdict as keyof typeof MOVES] : (verdict as Move['to']),
    cause: verdict === 'stale' ? 'backstop' : 'reaper',
    conclusion: verdict === 'stale' ? 'stale' : answer?.conclusion,
    detail,
  };
  const adopted = answer && verdict !== 'stale' ? adopt(job, answer) : {};
  if (move.to === 'queued' && answer?.status === 'waiting') move.to = 'waiting';
  const change = moveJob(job, move, now, { ...adopted, ...checked });
  // GitHub has only just answered, so the job's new reaper need not ask again at once.
  if (move.to !== 'completed')
    Object.assign(
      change.patch,
      nextLookUp(
        {
          ...job,
          ...change.patch,
          started_at: answer?.started_at ? new Date(answer.started_at) : null,
        },
        1,
        policy,
        now,
      ),
    );
  return { verdict, change };
}

/** Backs off, but not past a backstop that is still ahead. */
function nextLookUp(job: Job, checks: number, policy: JobPolicy, now: Date) {
  const backstop = backstopMs(job, policy);
  const backedOffMs = now.getTime() + exponentialBackoffMs(policy.lookUpBackoff, checks);
  return {
    check_count: checks,
    next_check_at: new Date(
      backstop > now.getTime() ? Math.min(backedOffMs, backstop) : backedOffMs,
    ),
  };
}

/**
 * GitHub's answer replaces its events. A step forward takes the greater version, so that a late
 * event cannot undo it. A step back takes the lesser, so that the next real event counts.
 */
function adopt(job: Job, answer: RunnerJobSnapshot): Record<string, unknown> {
  const forward = answer.status === 'completed' || answer.status === 'running';
  const version = answer.version > job.version === forward ? answer.version : job.version;
  // The job keeps its place in the queue.
  return { ...answer, enqueued_at: job.enqueued_at, version };
}
