import { randomUUID } from 'node:crypto';
import {
  hasPassed,
  SUBJECT_KINDS,
  subjectField,
  type PullRequestState,
  type Push,
  type StateOf,
  type SubjectKindName,
} from '../../contracts/subjects.js';
import { repositoryParameters } from '../../platform/github/parameters.js';

type Described<Item> = Partial<Item>[];
type Pull = PullRequestState;

/**
 * The subject is of the kind whose field is given, and else a pull request. Whatever is left out is that
 * of an open one in acme/api, with the number 1.
 */
export interface DescribedState {
  pullRequest?: Partial<Pull['pullRequest']>;
  issue?: Partial<StateOf<'issue'>['issue']>;
  run?: Partial<StateOf<'workflow_run'>['run']>;
  mergeGroup?: Partial<StateOf<'merge_group'>['mergeGroup']>;
  repository?: Partial<StateOf<'repository'>['repository']>;
  /** A check, a run or a job is completed if it has a conclusion, and otherwise in progress. */
  checks?: Described<Pull['checks'][number]>;
  runs?: Described<Pull['runs'][number]>;
  jobs?: Described<StateOf<'workflow_run'>['jobs'][number]>;
  /** A review is of the head commit unless it says otherwise. */
  reviews?: Described<Pull['reviews'][number]>;
  otherReviews?: Pull['otherReviews'];
  pullRequests?: Described<StateOf<'workflow_run'>['pullRequests'][number]>;
  pushes?: Described<Push>;
  complete?: boolean;
}

const HEAD = {
  headRef: 'change',
  headSha: 'a'.repeat(40),
  baseRef: 'main',
  baseSha: 'b'.repeat(40),
};

function placeOf({
  owner = 'acme',
  repo = 'api',
  repository = `${owner}/${repo}`,
}: Partial<Pick<Pull['pullRequest'], 'owner' | 'repo' | 'repository'>> = {}) {
  const url = `https://github.com/${repository}`;
  return {
    id: '1',
    repositoryId: '1',
    installationId: '1',
    repository,
    ...repositoryParameters(repository),
    url,
  };
}

function threadOf(
  given: DescribedState['issue'] | DescribedState['pullRequest'],
  path: string,
  now: Date,
) {
  const place = placeOf(given);
  const { number = 1 } = given ?? {};
  return {
    ...place,
    ...{ number, url: `${place.url}/${path}/${number}`, title: 'A change', body: null },
    ...{ state: 'open' as const, author: 'mona', labels: [], assignees: [], closedAt: null },
    ...{ updatedAt: now, githubCreatedAt: now, githubUpdatedAt: now, lastHumanActivityAt: now },
  };
}

const statusOf = ({ conclusion }: { conclusion?: string | null } = {}) =>
  ({ conclusion: null, status: conclusion ? 'completed' : 'in_progress' }) as const;

const runOf = (given: DescribedState['run'], index = 0) => ({
  ...{
    id: String(index + 1),
    url: `${placeOf(given).url}/actions/runs/${index + 1}`,
    runAttempt: 1,
  },
  ...{ workflowId: '1', workflowName: 'CI', name: 'CI', event: 'pull_request', ...statusOf(given) },
  ...given,
});

export const checksOf = ({ checks = [] }: DescribedState): Pull['checks'] =>
  checks.map((check, index) => ({
    ...{
      kind: 'check_run',
      id: String(index + 1),
      name: 'test',
      url: null,
      app: 'github-actions',
      appId: null,
    },
    ...statusOf(check),
    passed: hasPassed(check.conclusion ?? null),
    ...check,
  }));

const pullRequestOf = (given: DescribedState['pullRequest'], now: Date): Pull['pullRequest'] => ({
  ...threadOf(given, 'pull', now),
  ...{
    ...HEAD,
    merged: false,
    mergedAt: null,
    draft: false,
    requestedReviewers: [],
    requestedTeams: [],
  },
  ...{ sequence: '1', processingState: 'NEW', idleRetryCount: 0, claimFailures: 0 },
  ...{ leaseExpiresAt: null, postponedUntil: null },
  ...given,
});

const BUILDERS: {
  [Kind in SubjectKindName]: (given: DescribedState, now: Date) => Omit<StateOf<Kind>, 'complete'>;
} = {
  pull_request(given, now) {
    const { reviews = [], otherReviews = [], runs = [] } = given;
    const pullRequest = pullRequestOf(given.pullRequest, now);
    return {
      ...{ pullRequest, checks: checksOf(given), otherReviews, runs: runs.map(runOf) },
      reviews: reviews.map((review, index) => ({
        ...{
          id: String(index + 1),
          author: `reviewer-${index + 1}`,
          state: 'approved',
          commitId: pullRequest.headSha,
        },
        ...review,
      })),
    };
  },
  issue: ({ issue }, now) => ({
    issue: { ...threadOf(issue, 'issues', now), stateReason: null, removed: null, ...issue },
  }),
  workflow_run: ({ run, jobs = [], pullRequests = [] }, now) => ({
    run: {
      ...placeOf(run),
      ...{ runNumber: 1, headBranch: HEAD.headRef, headSha: HEAD.headSha, actor: 'mona' },
      ...{ updatedAt: now, githubCreatedAt: now, githubUpdatedAt: now, runStartedAt: now },
      ...runOf(run),
    },
    jobs: jobs.map((job, index) => ({
      ...{ id: String(index + 1), name: 'test', url: null, labels: [], runnerName: null },
      ...{ startedAt: now, completedAt: job.conclusion ? now : null, ...statusOf(job) },
      ...job,
    })),
    pullRequests: pullRequests.map((given) => pullRequestOf(given, now)),
  }),
  merge_group: (given) => ({
    mergeGroup: { ...placeOf(given.mergeGroup), ...HEAD, state: 'open', ...given.mergeGroup },
    checks: checksOf(given),
  }),
  repository: ({ repository, pushes = [] }) => ({
    repository: { ...placeOf(repository), private: false, defaultBranch: 'main', ...repository },
    pushes: pushes.map((push) => ({
      guid: randomUUID(),
      before: HEAD.baseSha,
      after: HEAD.headSha,
      forced: false,
      sender: 'mona',
      ...push,
    })),
  }),
};

export const kindOf = (given: DescribedState) =>
  SUBJECT_KINDS.find((kind) => subjectField(kind) in given) ?? 'pull_request';

export const stateOf = (given: DescribedState, now: Date) => ({
  ...BUILDERS[kindOf(given)](given, now),
  complete: given.complete ?? true,
});
