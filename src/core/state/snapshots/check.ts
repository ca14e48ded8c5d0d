import { hasPassed } from '../../../contracts/subjects.js';
import { id, integer, login, object, requiredId, text, time, type Fields } from './fields.js';
import { versioned } from './version.js';

export type CheckRunSnapshot = ReturnType<typeof checkRunSnapshot>;
export type CommitStatusSnapshot = ReturnType<typeof commitStatusSnapshot>;
export type JobCheck = NonNullable<ReturnType<typeof jobCheck>>;

export const ACTIONS_APP = 'github-actions';

export function checkRunSnapshot(run: Fields, repositoryId: string | null) {
  const status = text(run.status);
  const isCompleted = status === 'completed';
  const [conclusion, completedAt] = [text(run.conclusion), time(run.completed_at)];
  const columns = {
    id: requiredId(run, 'check_run'),
    repository_id: repositoryId,
    head_sha: text(run.head_sha),
    name: text(run.name),
    status,
    // One that its App has started again may still carry its old end.
    conclusion: isCompleted ? conclusion : null,
    url: text(run.html_url),
    app: text(object(run.app).slug),
    app_id: id(object(run.app).id),
    check_suite_id: id(object(run.check_suite).id),
    started_at: time(run.started_at),
    completed_at: isCompleted ? completedAt : null,
  };
  const hasEnded = isCompleted || conclusion !== null;
  // A check run has no time of its last change, so the latest of its times goes first. One that
  // ends with no time is final.
  const endedAt = hasEnded ? (completedAt ?? (isCompleted ? '9' : '')) : '';
  const latest = [columns.started_at ?? '', endedAt].sort().at(-1) || null;
  // This word sorts after any digest, so in a tie a failure stands.
  const failure = hasEnded && !hasPassed(columns.conclusion) ? ['unsuccessful'] : [];
  return versioned(columns, [latest, hasEnded, status === 'in_progress', ...failure]);
}

/** Which run and attempt a job's check run belongs to. Only the job says so. */
export function jobCheck(job: Fields, repositoryId: string | null) {
  const checkRunId = id(text(job.check_run_url)?.split('/').at(-1)) ?? id(job.id);
  const [runId, attempt] = [id(job.run_id), integer(job.run_attempt)];
  if (checkRunId === null || runId === null || attempt === null) return undefined;
  return {
    id: checkRunId,
    repository_id: repositoryId,
    head_sha: text(job.head_sha),
    name: text(job.name),
    run_id: runId,
    run_attempt: attempt,
  };
}

/** A `status` event is the status itself. Only an event names its creator, so it wins over the API's answer. */
export function commitStatusSnapshot(status: Fields, repositoryId: string | null) {
  const columns = {
    id: requiredId(status, 'status'),
    repository_id: repositoryId,
    head_sha: text(status.sha),
    context: text(status.context),
    state: text(status.state),
    description: text(status.description),
    url: text(status.target_url),
    creator: login(status.sender),
    github_created_at: time(status.created_at),
  };
  return versioned(columns, [time(status.updated_at), columns.creator !== null]);
}
