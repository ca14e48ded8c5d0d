import { hasPassed, type PullRequestState } from '../../contracts/bots.js';

/** Whatever is left out is that of an open pull request, acme/api#1, with no checks or reviews. */
export interface DescribedState {
  pullRequest?: Partial<PullRequestState['pullRequest']>;
  /** A check is completed if it has a conclusion, and otherwise in progress. */
  checks?: Partial<PullRequestState['checks'][number]>[];
  /** A review is of the head commit unless it says otherwise. */
  reviews?: Partial<PullRequestState['reviews'][number]>[];
  otherReviews?: PullRequestState['otherReviews'];
  complete?: boolean;
}

export function stateOf({
  pullRequest = {},
  checks = [],
  reviews = [],
  otherReviews = [],
  complete = true,
}: DescribedState): PullRequestState {
  const {
    repository = `${pullRequest.owner ?? 'acme'}/${pullRequest.repo ?? 'api'}`,
    number = 1,
    headSha = 'a'.repeat(40),
  } = pullRequest;
  const [owner = '', repo = ''] = repository.split('/');
  const now = new Date();
  return {
    complete,
    otherReviews,
    pullRequest: {
      ...{
        id: '1',
        sequence: '1',
        repositoryId: '1',
        installationId: '1',
        repository,
        owner,
        repo,
        number,
      },
      ...{
        url: `https://github.com/${repository}/pull/${String(number)}`,
        title: 'A change',
        body: null,
      },
      ...{
        state: 'open',
        merged: false,
        draft: false,
        author: 'mona',
        labels: [],
        requestedReviewers: [],
        requestedTeams: [],
        assignees: [],
      },
      ...{ headRef: 'change', headSha, baseRef: 'main', baseSha: 'b'.repeat(40) },
      ...{
        processingState: 'NEW',
        idleRetryCount: 0,
        claimFailures: 0,
        leaseExpiresAt: null,
        postponedUntil: null,
      },
      ...{
        updatedAt: now,
        githubCreatedAt: now,
        githubUpdatedAt: now,
        closedAt: null,
        mergedAt: null,
      },
      ...pullRequest,
    },
    checks: checks.map((check, index) => ({
      ...{
        kind: 'check_run',
        id: String(index + 1),
        name: 'test',
        conclusion: null,
        url: null,
        app: 'github-actions',
        appId: null,
      },
      status: check.conclusion ? 'completed' : 'in_progress',
      passed: hasPassed(check.conclusion ?? null),
      ...check,
    })),
    reviews: reviews.map((review, index) => ({
      id: String(index + 1),
      author: `reviewer-${index + 1}`,
      state: 'approved',
      commitId: headSha,
      ...review,
    })),
  };
}
