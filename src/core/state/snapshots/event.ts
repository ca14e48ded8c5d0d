import {
  accessChanges,
  coverageChanges,
  type AccessChange,
  type CoverageChange,
} from './access.js';
import {
  checkRunSnapshot,
  commitStatusSnapshot,
  jobCheck,
  type CheckRunSnapshot,
  type CommitStatusSnapshot,
  type JobCheck,
} from './check.js';
import { commentSnapshot, type CommentSnapshot } from './comment.js';
import { id, integer, list, login, object, requiredId, text, time, type Fields } from './fields.js';
import { installationSnapshot, type InstallationSnapshot } from './installation.js';
import { issueSnapshot, type IssueSnapshot } from './issue.js';
import { mergeGroupSnapshots, type MergeGroupSnapshot } from './merge-group.js';
import { baseChangedAt, pullRequestSnapshot, type PullRequestEvent } from './pull-request.js';
import { renamesOf, type Rename } from './rename.js';
import {
  formerName,
  installationLink,
  repositorySnapshot,
  type InstallationLink,
  type NamedRepository,
  type RepositorySnapshot,
} from './repository.js';
import { reviewSnapshot, type ReviewEvent } from './review.js';
import { runnerJobSnapshot, type RunnerJobSnapshot } from './runner-job.js';
import { activityOf, type Activity } from './thread.js';
import { readTimes } from './times.js';
import {
  workflowRunSnapshot,
  workflowSnapshot,
  type WorkflowRunSnapshot,
  type WorkflowSnapshot,
} from './workflow-run.js';

/** An event whose action and state disagree, such as `closed` for one that is open. Either may be right. */
export interface StateConflict {
  kind: 'pull_request' | 'issue';
  id: string;
}

const STATE_AFTER = new Map([
  ['opened', 'open'],
  ['reopened', 'open'],
  ['closed', 'closed'],
]);

/** All that one event says, by table. */
export interface Snapshots {
  installations: InstallationSnapshot[];
  repositories: RepositorySnapshot[];
  installationLinks: InstallationLink[];
  pullRequests: PullRequestEvent[];
  issues: IssueSnapshot[];
  workflowRuns: WorkflowRunSnapshot[];
  runnerJobs: RunnerJobSnapshot[];
  checkRuns: CheckRunSnapshot[];
  commitStatuses: CommitStatusSnapshot[];
  jobChecks: JobCheck[];
  reviews: ReviewEvent[];
  comments: CommentSnapshot[];
  activities: Activity[];
  workflows: WorkflowSnapshot[];
  mergeGroups: MergeGroupSnapshot[];
  formerNames: NamedRepository[];
  accessChanges: AccessChange[];
  coverageChanges: CoverageChange[];
  renames: Rename[];
  conflicts: StateConflict[];
}

/** Throws `UnusablePayload` if the event is one that we track and its subject has no id. */
export function eventSnapshots(event: string, received: Fields, receivedAt: Date): Snapshots {
  const { fields: payload, latest } = readTimes(received, receivedAt);
  const action = text(payload.action);
  const repositoryId = id(object(payload.repository).id);
  const installationId = id(object(payload.installation).id);
  const snapshots: Snapshots = {
    installations: installations(event, payload),
    ...repositories(event, payload, latest),
    pullRequests: [],
    issues: issues(event, payload, repositoryId),
    workflowRuns: [],
    runnerJobs: [],
    checkRuns: [],
    commitStatuses: [],
    jobChecks: [],
    reviews: [],
    comments: [],
    activities: activityOf(event, payload, receivedAt),
    workflows: [],
    mergeGroups: event === 'merge_group' ? mergeGroupSnapshots(payload) : [],
    formerNames: event === 'repository' ? formerName(payload) : [],
    accessChanges: accessChanges(event, payload),
    coverageChanges: coverageChanges(event, payload, receivedAt),
    renames: renamesOf(event, payload, receivedAt),
    conflicts: conflicts(event, payload),
  };
  // Reviews and deployments carry a pull request or a run too, but cut short. A review that came
  // early would also make the push before it look out of date, and the bot would never see that.
  if (event === 'pull_request') {
    const snapshot = pullRequestSnapshot(object(payload.pull_request), repositoryId, action);
    snapshots.pullRequests.push({
      snapshot,
      sender: login(payload.sender),
      openedAt: action === 'opened' ? receivedAt : undefined,
      baseChangedAt: baseChangedAt(payload, snapshot),
    });
  } else if (event === 'workflow_run') {
    const run = object(payload.workflow_run);
    snapshots.workflowRuns.push(workflowRunSnapshot(run, repositoryId, action));
    if (hasId(payload.workflow))
      snapshots.workflows.push(workflowSnapshot(object(payload.workflow), repositoryId));
  } else if (event === 'workflow_job') {
    const origin = { repositoryId, installationId, receivedAt };
    snapshots.runnerJobs.push(runnerJobSnapshot(object(payload.workflow_job), origin, action));
    const check = jobCheck(object(payload.workflow_job), repositoryId);
    if (check) snapshots.jobChecks.push(check);
  } else if (event === 'check_run' && hasId(payload.check_run)) {
    snapshots.checkRuns.push(checkRunSnapshot(object(payload.check_run), repositoryId));
  } else if (event === 'issue_comment' && hasId(payload.comment)) {
    const thread = { repositoryId, number: integer(object(payload.issue).number) };
    snapshots.comments.push(commentSnapshot(object(payload.comment), thread, action));
  } else if (event === 'status' && hasId(payload)) {
    snapshots.commitStatuses.push(commitStatusSnapshot(payload, repositoryId));
  } else if (event === 'pull_request_review' && hasId(payload.review)) {
    const pull = object(payload.pull_request);
    const of = { repositoryId, pullRequestId: id(pull.id), baseRef: text(object(pull.base).ref) };
    snapshots.reviews.push({
      snapshot: reviewSnapshot(object(payload.review), of, action),
      isSubmission: action === 'submitted',
    });
  }
  return snapshots;
}

/** A check or a review with no id makes no row. It is not dead, since destinations may still use it. */
const hasId = (subject: unknown) => id(object(subject).id) !== null;

function conflicts(event: string, payload: Fields): StateConflict[] {
  if (event !== 'pull_request' && event !== 'issues') return [];
  const kind = event === 'issues' ? 'issue' : event;
  const subject = object(payload[kind]);
  const expected = STATE_AFTER.get(text(payload.action) ?? '');
  const disagree = expected !== undefined && (text(subject.state) ?? expected) !== expected;
  return disagree ? [{ kind, id: requiredId(subject, kind) }] : [];
}

function isAboutInstallation(event: string): boolean {
  return event === 'installation' || event === 'installation_repositories';
}

function installations(event: string, payload: Fields): InstallationSnapshot[] {
  const installation = object(payload.installation);
  if (isAboutInstallation(event)) return [installationSnapshot(installation, text(payload.action))];
  return id(installation.id) === null ? [] : [installationSnapshot(installation)];
}

function repositories(
  event: string,
  payload: Fields,
  subjectTime: string | null,
): Pick<Snapshots, 'repositories' | 'installationLinks'> {
  const installation = object(payload.installation);
  const installationId = id(installation.id);
  if (event === 'repository') requiredId(object(payload.repository), 'repository');
  const action = event === 'repository' ? text(payload.action) : null;
  const listed = isAboutInstallation(event)
    ? [...list(payload.repositories), ...list(payload.repositories_added)].map((short) => ({
        owner: installation.account,
        ...object(short),
      }))
    : [];
  const covered = [payload.repository, ...listed].flatMap(
    (repository) => repositorySnapshot(object(repository), action, subjectTime) ?? [],
  );
  const installationLinks =
    installationId === null
      ? []
      : covered.map((repository) => {
          const at = repository.github_updated_at ?? time(installation.updated_at);
          return installationLink(
            repository.id,
            installationId,
            at,
            listed.length > 0 ? null : subjectTime,
          );
        });
  // Where an issue was transferred to. The installation need not cover it.
  const destination = repositorySnapshot(object(object(payload.changes).new_repository));
  return { repositories: destination ? [...covered, destination] : covered, installationLinks };
}

function issues(event: string, payload: Fields, repositoryId: string | null): IssueSnapshot[] {
  const issue = object(payload.issue);
  // GitHub treats a pull request as an issue too, under another id.
  if (issue.pull_request != null) return [];
  if (event === 'issue_comment') {
    return id(issue.id) === null ? [] : [issueSnapshot(issue, repositoryId)];
  }
  if (event !== 'issues') return [];
  const snapshot = issueSnapshot(issue, repositoryId, text(payload.action));
  const changes = object(payload.changes);
  const newIssue = object(changes.new_issue);
  if (snapshot.removed !== 'transferred' || id(newIssue.id) === null) return [snapshot];
  const destinationId = id(object(changes.new_repository).id);
  // An issue that keeps its id has only moved.
  return id(newIssue.id) === snapshot.id
    ? [issueSnapshot(newIssue, destinationId, 'edited')]
    : [snapshot, issueSnapshot(newIssue, destinationId)];
}
