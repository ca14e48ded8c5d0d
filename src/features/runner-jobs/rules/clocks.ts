import { isPending, type Job } from '../../../core/state/jobs/job.js';
import { describeDuration } from '../../../platform/duration.js';

// When things fall due for a job. `selectDueJobs` has the same in SQL, and a test compares them.

/** The `jobs` settings, with durations in milliseconds. */
export interface JobPolicy {
  claimTimeout: number;
  queuedLookAfter: number;
  queuedBackstop: number;
  waitingBackstop: number;
  runningLookAfter: number;
  secondLookAfter: number;
  runningBackstop: number;
  lookUpBackoff: { initial: number; max: number };
}

/** When the job's present wait began. A claim does not restart it, and an approval does. */
function sinceMs(job: Job): number {
  if (job.status === 'running')
    return (job.running_at ?? job.started_at ?? job.enqueued_at).getTime();
  return ((job.status === 'waiting' ? null : job.approved_at) ?? job.enqueued_at).getTime();
}

/** From here on, the job is `stale` unless GitHub reports it in progress. */
export function backstopMs(job: Job, policy: JobPolicy): number {
  const { runningBackstop, waitingBackstop, queuedBackstop } = policy;
  const span =
    job.status === 'running'
      ? runningBackstop
      : job.status === 'waiting'
        ? waitingBackstop
        : queuedBackstop;
  return sinceMs(job) + span;
}

export interface NextAction {
  worker: 'stale-queued-jobs' | 'stale-claims' | 'orphaned-runners';
  /** The worker acts in its first cycle from this time on. */
  at: Date;
  what: string;
}

export function nextAction(job: Job, policy: JobPolicy): NextAction | null {
  if (job.status === 'completed') return null;
  if (job.status === 'claimed') {
    const at = new Date((job.claimed_at ?? job.enqueued_at).getTime() + policy.claimTimeout);
    return {
      worker: 'stale-claims',
      at,
      what: 'frees the claim and requeues the job, unless it has started',
    };
  }
  const running = job.status === 'running';
  const firstLookUpMs =
    sinceMs(job) +
    (running
      ? policy.runningLookAfter
      : job.maybe_waiting || isPending(job)
        ? 0
        : policy.queuedLookAfter);
  const backstop = new Date(backstopMs(job, policy));
  const age = describeDuration(backstop.getTime() - sinceMs(job));
  return {
    worker: running ? 'orphaned-runners' : 'stale-queued-jobs',
    at: new Date(
      Math.max(Math.min(firstLookUpMs, backstop.getTime()), job.next_check_at?.getTime() ?? 0),
    ),
    what: job.suspected_at
      ? 'asks GitHub again, and requeues the job if it still says "queued"'
      : `asks GitHub about the job. Its backstop is after ${age}, at ${backstop.toISOString()}`,
  };
}
