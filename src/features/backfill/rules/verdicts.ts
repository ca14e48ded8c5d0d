import type { Verdict } from '../../../contracts/backfill.js';
import type { IssueAnswer } from '../../../core/repairs/issue-sync.js';
import { afterEvents } from '../../../core/state/jobs/events.js';
import { isProvisional, type Job, type JobChange } from '../../../core/state/jobs/job.js';
import type { IssueSnapshot } from '../../../core/state/snapshots/issue.js';
import type { PullRequestSnapshot } from '../../../core/state/snapshots/pull-request.js';
import type { RunnerJobSnapshot } from '../../../core/state/snapshots/runner-job.js';
import type { WorkflowRunSnapshot } from '../../../core/state/snapshots/workflow-run.js';

type PullRequestColumn =
  'id' | 'version' | 'state' | 'merged' | 'title' | 'draft' | 'labels' | 'head_sha' | 'base_ref';
export type KnownPullRequest = Pick<PullRequestSnapshot, PullRequestColumn> & {
  github_updated_at: Date | null;
};
export type KnownRun = Pick<
  WorkflowRunSnapshot,
  'id' | 'version' | 'run_attempt' | 'status' | 'conclusion'
>;

/**
 * A comment moves a pull request's time too, so the row counts as updated only if a column differs.
 * `versionBefore` is the row's version before GitHub was asked about this one row. It breaks a tie.
 */
export function comparePullRequest(
  row: KnownPullRequest | undefined,
  answer: PullRequestSnapshot,
  versionBefore?: string,
): Verdict {
  if (!row) return 'added';
  const [ours, theirs] = [
    row.github_updated_at?.toISOString() ?? '',
    answer.github_updated_at ?? '',
  ];
  if (row.state === 'open' && answer.state === 'closed')
    return theirs > ours || (theirs === ours && row.version === versionBefore)
      ? 'closed'
      : 'unchanged';
  // A row that was written by hand says nothing of the other columns.
  const compared = [
    'state',
    'merged',
    'title',
    ...(row.version === '' ? [] : (['draft', 'head_sha', 'base_ref'] as const)),
  ] as const;
  const differs =
    compared.some((column) => row[column] !== null && row[column] !== answer[column]) ||
    (row.version !== '' &&
      JSON.stringify(row.labels.toSorted()) !== JSON.stringify(answer.labels.toSorted()));
  return differs && theirs > ours ? 'updated' : 'unchanged';
}

/** `deletedAttempt` is set if cleanup has deleted the run, which only a later attempt undoes. */
export function compareRun(
  row: KnownRun | undefined,
  answer: WorkflowRunSnapshot,
  deletedAttempt = 0,
): Verdict {
  if (!row) return answer.run_attempt > deletedAttempt ? 'added' : 'unchanged';
  const differs = (['run_attempt', 'status', 'conclusion'] as const).some(
    (column) => row[column] !== answer[column],
  );
  if (!differs || answer.version <= row.version) return 'unchanged';
  return answer.status === 'completed' ? 'closed' : 'updated';
}

/** For a job that we have. */
export function compareJob(
  job: Job,
  answer: RunnerJobSnapshot,
  now: Date,
): { verdict: Verdict; change?: JobChange } {
  // A backstop gave up on it while GitHub was saying the same, and would only do so again.
  if (isProvisional(job) && answer.version <= job.version) return { verdict: 'unchanged' };
  const change = afterEvents(job, [answer], 'backfill', now);
  if (!change?.transitions.length) return { verdict: 'unchanged', change };
  const transitions = change.transitions.map((it) => ({ ...it, detail: 'found by a backfill' }));
  return {
    verdict: answer.status === 'completed' ? 'closed' : 'updated',
    change: { ...change, transitions },
  };
}

export type KnownIssue = Pick<
  IssueSnapshot,
  'title' | 'body' | 'state' | 'labels' | 'assignees'
> & { github_updated_at: Date | null };

export function compareIssue(row: KnownIssue | undefined, answer: IssueAnswer): Verdict {
  if (!row) return 'added';
  if (typeof answer === 'string') return 'closed';
  if ((answer.github_updated_at ?? '') < (row.github_updated_at?.toISOString() ?? ''))
    return 'unchanged';
  if (row.state === 'open' && answer.state === 'closed') return 'closed';
  const factsOf = ({
    title,
    body,
    state,
    labels,
    assignees,
  }: Omit<KnownIssue, 'github_updated_at'>) =>
    JSON.stringify([title, body, state, labels.toSorted(), assignees.toSorted()]);
  return factsOf(row) === factsOf(answer) ? 'unchanged' : 'updated';
}
