import type { RunnerJobSnapshot } from '../snapshots/runner-job.js';
import {
  isPending,
  isProvisional,
  moveJob,
  type Job,
  type JobCause,
  type JobChange,
} from './job.js';

type Known = Pick<
  Job,
  'id' | 'revision' | 'version' | 'status' | 'conclusion' | 'github_status' | 'run_attempt'
>;

/** What one event does to a job, or undefined if it changes nothing. */
function afterEvent(
  job: Known,
  event: RunnerJobSnapshot,
  cause: JobCause,
  now: Date,
): JobChange | undefined {
  if (isPending(event) && job.github_status === 'queued') return undefined;
  const isNewer = isProvisional(job) ? event.version >= job.version : event.version > job.version;
  const reopens =
    job.conclusion !== null &&
    !isProvisional(job) &&
    event.status !== 'completed' &&
    event.run_attempt <= job.run_attempt;
  if (!isNewer || reopens) {
    // The queued event wins this tie, so the reaper asks GitHub at once and not after an hour.
    const maybeWaiting =
      event.status === 'waiting' &&
      !isPending(event) &&
      (job.status === 'queued' || job.status === 'claimed');
    return maybeWaiting
      ? { job, patch: { maybe_waiting: true, next_check_at: null }, transitions: [] }
      : undefined;
  }

  // A pool manager knows of a claim or a start before GitHub does.
  const ahead =
    event.status === 'queued'
      ? ['claimed', 'running']
      : event.status === 'waiting'
        ? ['running']
        : [];
  const status =
    ahead.includes(job.status) && event.run_attempt <= job.run_attempt ? job.status : event.status;
  const conclusion = status === 'completed' ? event.conclusion : null;
  if (status === job.status && conclusion === job.conclusion) {
    return { job, patch: { ...event, status, conclusion, suspected_at: null }, transitions: [] };
  }
  // For the same reason, a `queued` that follows `waiting` may be the one from before the gate.
  const maybeWaiting = job.status === 'waiting' && !isPending(job) && status === 'queued';
  return moveJob(job, { to: status, cause, conclusion }, now, {
    ...event,
    maybe_waiting: maybeWaiting,
  });
}

function applyInOrder(
  change: JobChange,
  known: Known,
  events: RunnerJobSnapshot[],
  cause: JobCause,
  now: Date,
): JobChange {
  for (const event of events) {
    const next = afterEvent({ ...known, ...change.patch }, event, cause, now);
    Object.assign(change.patch, next?.patch);
    change.transitions.push(...(next?.transitions ?? []));
  }
  return change;
}

/** What a job's events, in order of arrival, do to it together. */
export function afterEvents(
  job: Known,
  events: RunnerJobSnapshot[],
  cause: JobCause,
  now: Date,
): JobChange | undefined {
  const change = applyInOrder({ job, patch: {}, transitions: [] }, job, events, cause, now);
  return Object.keys(change.patch).length > 0 ? change : undefined;
}

/** The same for a job that we have not seen before. Its patch is the whole row. */
export function newJob(
  [first, ...rest]: [RunnerJobSnapshot, ...RunnerJobSnapshot[]],
  cause: JobCause,
  now: Date,
): JobChange {
  const conclusion = first.status === 'completed' ? first.conclusion : null;
  const job = { ...first, conclusion, revision: 0 };
  const arrival = { from_status: null, to_status: first.status, conclusion, cause, detail: null };
  const patch = { ...first, conclusion, maybe_waiting: false, check_count: 0 };
  return applyInOrder({ job, patch, transitions: [arrival] }, job, rest, cause, now);
}
