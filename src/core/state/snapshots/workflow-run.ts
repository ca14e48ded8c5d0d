import { id, integer, login, object, requiredId, text, time, type Fields } from './fields.js';
import { versioned } from './version.js';

export type WorkflowRunSnapshot = ReturnType<typeof workflowRunSnapshot>;

// A status that GitHub adds later ranks below these.
const STATUS_ORDER = ['requested', 'pending', 'waiting', 'queued', 'in_progress'];

export function workflowRunSnapshot(
  run: Fields,
  repositoryId: string | null,
  action: string | null = null,
) {
  const columns = {
    id: requiredId(run, 'workflow_run'),
    repository_id: repositoryId,
    url: text(run.html_url),
    workflow_id: id(run.workflow_id),
    name: text(run.name),
    run_number: integer(run.run_number),
    run_attempt: integer(run.run_attempt) ?? 1,
    event: text(run.event),
    status: text(run.status) ?? action,
    conclusion: text(run.conclusion),
    head_branch: text(run.head_branch),
    head_sha: text(run.head_sha),
    actor: login(run.actor),
    github_created_at: time(run.created_at),
    github_updated_at: time(run.updated_at),
    run_started_at: time(run.run_started_at),
  };
  const snapshot = versioned(columns, [
    // A rerun keeps the id, so `completed` is final only within its attempt.
    columns.run_attempt,
    columns.status === 'completed',
    columns.github_updated_at,
    STATUS_ORDER.indexOf(columns.status ?? '') + 1,
    columns.conclusion !== null,
  ]);
  return Object.assign(snapshot, {
    head_repository_id: id(object(run.head_repository).id),
    check_suite_id: id(run.check_suite_id),
  });
}

export type WorkflowSnapshot = ReturnType<typeof workflowSnapshot>;

export function workflowSnapshot(workflow: Fields, repositoryId: string | null) {
  const columns = {
    id: requiredId(workflow, 'workflow'),
    repository_id: repositoryId,
    name: text(workflow.name),
    path: text(workflow.path),
  };
  return versioned(columns, [time(workflow.updated_at)]);
}
