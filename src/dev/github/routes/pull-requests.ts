import { labels, object } from '../../../core/state/snapshots/fields.js';
import { checkRunBody, listedPullRequestBody, reviewBody, type Body } from '../bodies.js';
import { numberedPage } from '../paging.js';
import { NOT_FOUND, ok, refuse, writing, type RepositoryCall, type Routes } from '../route.js';
import { commitSha, timestamp, type Schemas } from '../state.js';
import { announceChange } from './issues.js';

export const pullRequestRoutes: Routes<RepositoryCall> = {
  'GET /commits/(.+)/check-runs': ({ url, repository, caller, captured: [sha] }) => {
    if (caller.kind === 'token' && caller.isFineGrained)
      return refuse(403, 'Resource not accessible by personal access token');
    const runs = repository.checkRuns.filter(({ head_sha }) => head_sha === sha);
    return numberedPage(url, runs, (page) => ({
      total_count: runs.length,
      check_runs: page.map(checkRunBody),
    }));
  },
  'GET /commits/(.+)/status': ({ url, repository, captured: [sha] }) => {
    const latest = new Map(
      repository.statuses
        .filter((status) => status.sha === sha)
        .map((status) => [status.context.toLowerCase(), status]),
    );
    return numberedPage(url, [...latest.values()], (statuses) => ({
      sha,
      total_count: latest.size,
      statuses,
    }));
  },
  'GET /pulls/(\\d+)/reviews': ({ url, repository, captured: [number] }) => {
    const reviews = repository.pullRequests.get(Number(number))?.reviews;
    const listed = (page: NonNullable<typeof reviews>) =>
      page.map((review) => ({ ...reviewBody(review), state: review.state.toUpperCase() }));
    return reviews ? numberedPage(url, reviews, listed) : NOT_FOUND;
  },
  'GET /issues/(\\d+)/events': ({ url, repository, captured: [number] }) => {
    const events = repository.pullRequests.get(Number(number))?.events;
    return events ? numberedPage(url, events, (page) => page) : NOT_FOUND;
  },
  'GET /pulls/(\\d+)/files': ({ url, repository, captured: [number] }) => {
    const files = repository.pullRequests.get(Number(number))?.files.slice(0, 3000);
    const listed = (page: NonNullable<typeof files>) =>
      page.map((file) => ({ status: 'modified', additions: 1, deletions: 0, ...file }));
    return files ? numberedPage(url, files, listed) : NOT_FOUND;
  },
  'GET /pulls/(\\d+)/commits': ({ url, repository, captured: [number] }) => {
    const commits = repository.pullRequests.get(Number(number))?.commits.slice(0, 250);
    const listed = (page: NonNullable<typeof commits>) =>
      page.map(({ message, email = 'mona@example.com', parents = 1 }): Body<Schemas['commit']> => ({
        sha: commitSha(message),
        commit: { message, author: { name: 'Mona', email } },
        author: { login: 'mona' },
        parents: Array.from({ length: parents }, (_, index) => ({
          sha: commitSha(message + String(index)),
        })),
      }));
    return commits ? numberedPage(url, commits, listed) : NOT_FOUND;
  },
  'POST /pulls/(\\d+)/requested_reviewers': writing(['pull_requests'], (call) => {
    const pull = call.repository.pullRequests.get(Number(call.captured[0]));
    if (!pull) return NOT_FOUND;
    const [reviewers, teams] = [
      labels(object(call.body).reviewers),
      labels(object(call.body).team_reviewers),
    ];
    const collaborators = [...call.repository.collaborators.keys()].map(({ login }) => login);
    if (reviewers.some((login) => !collaborators.includes(login)))
      return refuse(422, 'Reviews may only be requested from collaborators.');
    pull.requestedReviewers = [...pull.requestedReviewers, ...reviewers];
    pull.requestedTeams = [...pull.requestedTeams, ...teams];
    for (const login of reviewers)
      announceChange(call, pull, 'review_requested', { requested_reviewer: { login } });
    for (const slug of teams)
      announceChange(call, pull, 'review_requested', { requested_team: { slug } });
    return { status: 201, body: listedPullRequestBody(pull) };
  }),
  // It enforces no branch protection, so it merges whatever the checks say.
  'PUT /pulls/(\\d+)/merge': writing(['contents'], (call) => {
    const {
      repository,
      body,
      captured: [number],
    } = call;
    const pullRequest = repository.pullRequests.get(Number(number));
    if (!pullRequest) return NOT_FOUND;
    if (pullRequest.state !== 'open' || pullRequest.draft || pullRequest.mergeable === false)
      return refuse(405, 'Pull Request is not mergeable');
    const { sha = pullRequest.head.sha } = object(body);
    if (sha !== pullRequest.head.sha)
      return refuse(409, 'Head branch was modified. Review and try the merge again.');
    const now = timestamp();
    Object.assign(pullRequest, {
      state: 'closed',
      merged_at: now,
      closed_at: now,
      updated_at: now,
    });
    announceChange(call, pullRequest, 'closed');
    return ok({
      sha: commitSha(`merge ${pullRequest.head.sha}`),
      merged: true,
      message: 'Pull Request successfully merged',
    });
  }),
};
