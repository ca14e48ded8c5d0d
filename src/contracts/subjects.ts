import { z } from 'zod';
import { always, field, oneOfGitHubs } from './fields.js';
import { issueItem } from './issues.js';
import { jobItem } from './jobs.js';
import { pullRequestItem } from './pull-requests.js';
import { workflowRunItem } from './workflow-runs.js';

// What a bot is given of each kind of subject.

const { text, time } = field;

const inRepository = {
  owner: always(text),
  repo: always(text),
  repository: always(pullRequestItem.shape.repository),
  repositoryId: always(text),
  installationId: text,
};

const lastHumanActivityAt = z
  .date()
  .describe("Bots' comments and labels do not move it. In doubt it is later than the truth");
const complete = z.boolean().describe('False while a gap in what we have seen of it is known');

export const botPullRequest = pullRequestItem.extend({
  body: text,
  baseSha: always(text),
  requestedReviewers: z.array(z.string()).describe('Logins'),
  requestedTeams: z.array(z.string()).describe('Slugs'),
  assignees: z.array(z.string()),
  ...inRepository,
  number: always(field.integer),
  url: always(text),
  title: always(text),
  headRef: always(text),
  headSha: always(text),
  baseRef: always(text),
  githubCreatedAt: always(time),
  githubUpdatedAt: always(time),
  lastHumanActivityAt,
});

const conclusion = oneOfGitHubs(
  'success',
  'failure',
  'neutral',
  'cancelled',
  'skipped',
  'timed_out',
  'action_required',
  'stale',
  'startup_failure',
  'error',
);

/** As GitHub counts a required check. */
export const hasPassed = (conclusion: string | null) =>
  conclusion === 'success' || conclusion === 'neutral' || conclusion === 'skipped';

const check = z.object({
  kind: z.enum(['check_run', 'status']),
  id: z.string(),
  name: always(text.describe("A status's context")),
  status: always(
    oneOfGitHubs('queued', 'in_progress', 'completed', 'waiting', 'requested', 'pending')
      .nullable()
      .describe('A status is `pending` or `completed`'),
  ),
  conclusion: conclusion
    .nullable()
    .describe('For a completed status: `success`, `failure` or `error`'),
  passed: z.boolean().describe('For `success`, `neutral` and `skipped`, as GitHub counts them'),
  url: text,
  app: text.describe("The App's slug, or the login that made a status"),
  appId: text.describe('Null for a status'),
});

const review = z.object({
  id: z.string(),
  author: text,
  state: always(oneOfGitHubs('approved', 'changes_requested', 'dismissed', 'commented').nullable()),
  commitId: text,
});

export const botIssue = issueItem.omit({ classification: true }).extend({
  ...inRepository,
  number: always(field.integer),
  url: always(text),
  title: always(text),
  body: text,
  state: oneOfGitHubs('open', 'closed'),
  assignees: z.array(z.string()),
  githubCreatedAt: always(time),
  githubUpdatedAt: always(time),
  lastHumanActivityAt,
});

export const botRun = workflowRunItem.extend({
  ...inRepository,
  url: always(text),
  workflowName: always(text),
  headSha: always(text),
  status: always(
    oneOfGitHubs(
      'requested',
      'pending',
      'waiting',
      'queued',
      'in_progress',
      'completed',
    ).nullable(),
  ),
  conclusion: conclusion.nullable(),
});

export const headRun = botRun.pick({
  id: true,
  url: true,
  workflowId: true,
  workflowName: true,
  name: true,
  runAttempt: true,
  event: true,
  status: true,
  conclusion: true,
});

export const botJob = jobItem
  .pick({ id: true, url: true, labels: true, runnerName: true, startedAt: true, completedAt: true })
  .extend({
    name: always(text),
    status: oneOfGitHubs('queued', 'waiting', 'in_progress', 'completed'),
    conclusion: conclusion.nullable(),
  });

export const runPullRequest = botPullRequest.pick({
  id: true,
  number: true,
  url: true,
  title: true,
  author: true,
  draft: true,
  labels: true,
  baseRef: true,
});

export const botMergeGroup = z.object({
  id: z.string().describe('Ours, since GitHub gives it none'),
  ...inRepository,
  headSha: always(text),
  headRef: always(text),
  baseSha: always(text),
  baseRef: always(text),
  state: z.enum(['open', 'destroyed']),
});

export const botRepository = z.object({
  id: z.string(),
  ...inRepository,
  url: text,
  private: z.boolean().nullable(),
  defaultBranch: text.describe('Null until an event of its own, or `refresh()`, has named it'),
});

const push = z.object({
  guid: z.string(),
  before: text,
  after: text,
  forced: z.boolean(),
  sender: text,
});

const checks = z.array(check).describe("The head commit's check runs and commit statuses");

const pullRequestState = z.object({
  pullRequest: botPullRequest,
  checks,
  reviews: z.array(review).describe("Each reviewer's standing verdict, if it counts"),
  otherReviews: z.array(review.extend({ reason: z.string() })).describe('Those that do not count'),
  runs: z.array(headRun).describe("The latest attempt of each of the head's workflow runs"),
  complete,
});

/** The first field of each is the subject itself. */
export const STATES = {
  pull_request: pullRequestState,
  issue: z.object({ issue: botIssue, complete }),
  workflow_run: z.object({
    run: botRun,
    jobs: z.array(botJob).describe('Of its latest attempt'),
    pullRequests: z
      .array(runPullRequest)
      .describe('The open ones whose head is its commit, also from forks'),
    complete,
  }),
  merge_group: z.object({ mergeGroup: botMergeGroup, checks, complete }),
  repository: z.object({
    repository: botRepository,
    pushes: z.array(push).describe('To its default branch since the last success, as they arrived'),
    complete,
  }),
};

export type SubjectKindName = keyof typeof STATES;
export const SUBJECT_KINDS = Object.keys(STATES) as SubjectKindName[];

export type StateOf<Kind extends SubjectKindName> = z.infer<(typeof STATES)[Kind]>;
export type PullRequestState = StateOf<'pull_request'>;
export type Push = z.infer<typeof push>;

/** What a handler of each kind can read and want. */
const ALWAYS = ['config', 'permission', 'isMember'] as const;
const OF_THREADS = [
  'labels',
  'addLabels',
  'removeLabels',
  'comments',
  'assignees',
  'state',
] as const;
export const ABILITIES = {
  pull_request: {
    reads: [...ALWAYS, 'comments', 'files', 'commits', 'mergeability'],
    wishes: [...OF_THREADS, 'checks', 'reviewers', 'merge'],
  },
  issue: { reads: [...ALWAYS, 'comments'], wishes: OF_THREADS },
  workflow_run: { reads: ALWAYS, wishes: ['checks'] },
  merge_group: { reads: ALWAYS, wishes: ['checks'] },
  repository: { reads: ALWAYS, wishes: ['issues'] },
} as const;

/** Why a subject of this kind has no such read or wish, if it has none. */
export function whyUnable(
  kind: SubjectKindName,
  what: 'reads' | 'wishes',
  name: string,
): string | undefined {
  const able: readonly string[] = ABILITIES[kind][what];
  if (able.includes(name)) return undefined;
  return `${what === 'reads' ? `${name}()` : `want.${name}`} is not for a subject of the kind ${kind}, which has ${able.join(', ')}.`;
}

export const hasCommands = (kind: SubjectKindName) =>
  whyUnable(kind, 'reads', 'comments') === undefined;

/** The fields of a claim that are its subject's state. */
export function stateIn<Kind extends SubjectKindName>(kind: Kind, claim: object): StateOf<Kind> {
  return Object.fromEntries(
    Object.entries(claim).filter(([name]) => name in STATES[kind].shape),
  ) as StateOf<Kind>;
}

export const subjectField = (kind: SubjectKindName) =>
  Object.keys(STATES[kind].shape)[0] as
    'pullRequest' | 'issue' | 'run' | 'mergeGroup' | 'repository';
