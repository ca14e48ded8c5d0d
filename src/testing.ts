// `hookwarden/testing`: runs a bot's handler in memory, with no service.
import { Octokit } from '@octokit/rest';
import { hasPassed, type BotClaim, type PullRequestState } from './contracts/bots.js';
import { createStep, readResult, type BotHandler } from './sdk/bot-context.js';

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

export interface HandlerTest extends DescribedState {
  events?: Partial<BotClaim['events'][number]>[];
  /** How the state that `refresh()` finds differs from the one above. */
  refreshed?: DescribedState;
  /** The steps that have run, as an earlier call gave them. */
  steps?: Record<string, unknown>;
  /** Answers by request, such as `'PUT /repos/acme/api/pulls/1/merge'`. Any other gets 200 and `{}`. */
  responses?: Record<string, { status?: number; body?: unknown }>;
}

export interface RecordedRequest {
  method: string;
  path: string;
  query: Record<string, string>;
  body: unknown;
}

export interface HandlerOutcome {
  result: { note?: string; wakeAt?: Date };
  /** What the handler asked of GitHub, in order. */
  requests: RecordedRequest[];
  steps: Record<string, unknown>;
  refreshes: number;
}

function stateOf({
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

/** Calls the handler once. It rejects with what the handler throws. */
export async function testHandler(
  handler: BotHandler,
  test: HandlerTest = {},
): Promise<HandlerOutcome> {
  const { refreshed, responses = {} } = test;
  const requests: RecordedRequest[] = [];
  const steps = new Map(Object.entries(test.steps ?? {}));
  let refreshes = 0;

  function fetch(url: string, { method = 'GET', body }: RequestInit): Promise<Response> {
    const { pathname, searchParams } = new URL(url);
    const path = decodeURIComponent(pathname);
    requests.push({
      method,
      path,
      query: Object.fromEntries(searchParams),
      body: typeof body === 'string' && /^[[{]/.test(body) ? JSON.parse(body) : body,
    });
    const { status = 200, body: answer = {} } = responses[`${method} ${path}`] ?? {};
    const response =
      status === 204 ? new Response(null, { status }) : Response.json(answer, { status });
    // Octokit's paging reads the address.
    return Promise.resolve(Object.defineProperty(response, 'url', { value: url }));
  }

  const returned = await handler({
    ...stateOf(test),
    events: (test.events ?? []).map((event, index) => ({
      ...{
        event: 'pull_request',
        action: null,
        sender: 'mona',
        guid: `guid-${index + 1}`,
        comment: null,
        commentCut: false,
      },
      ...event,
    })),
    eventsCut: false,
    failures: 0,
    signal: new AbortController().signal,
    refresh() {
      refreshes++;
      const pullRequest = { ...test.pullRequest, ...refreshed?.pullRequest };
      return Promise.resolve(stateOf({ ...test, ...refreshed, pullRequest, complete: true }));
    },
    step: createStep({
      keys: [...steps.keys()],
      check: () => undefined,
      read: (key) => Promise.resolve({ result: steps.get(key) }),
      write: (key, { result }) => Promise.resolve(steps.set(key, result)),
    }),
    octokit: new Octokit({ request: { fetch } }),
  });
  return { result: readResult(returned), requests, steps: Object.fromEntries(steps), refreshes };
}
