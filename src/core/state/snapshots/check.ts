import { id, login, object, requiredId, text, time, type Fields } from './fields.js';
import { versioned } from './version.js';

export type CheckRunSnapshot = ReturnType<typeof checkRunSnapshot>;
export type CommitStatusSnapshot = ReturnType<typeof commitStatusSnapshot>;

export function checkRunSnapshot(run: Fields, repositoryId: string | null) {
  const columns = {
    id: requiredId(run, 'check_run'),
    repository_id: repositoryId,
    head_sha: text(run.head_sha),
    name: text(run.name),
    status: text(run.status),
    conclusion: text(run.conclusion),
    url: text(run.html_url),
    app: text(object(run.app).slug),
    app_id: id(object(run.app).id),
    check_suite_id: id(object(run.check_suite).id),
    started_at: time(run.started_at),
    completed_at: time(run.completed_at),
  };
  const isCompleted = columns.status === 'completed';
  // A check run has no time of its last change. An App may start a completed one again, so the
  // latest of its times goes first. One that ends with no time is final.
  const endedAt = isCompleted ? (columns.completed_at ?? '9') : '';
  const latest = [columns.started_at ?? '', endedAt].sort().at(-1) || null;
  return versioned(columns, [latest, isCompleted, columns.status === 'in_progress']);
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
