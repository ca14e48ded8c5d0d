import { object } from '../../../core/state/snapshots/fields.js';
import { checkRunBody, reviewBody } from '../bodies.js';
import { numberedPage } from '../paging.js';
import { NOT_FOUND, ok, refuse, type RepositoryCall, type Routes } from '../route.js';
import { commitSha, timestamp } from '../state.js';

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
  // It knows no branch protection, so it merges whatever the checks say.
  'PUT /pulls/(\\d+)/merge': ({ repository, caller, body, captured: [number] }) => {
    const pullRequest = repository.pullRequests.get(Number(number));
    if (!pullRequest) return NOT_FOUND;
    if (
      caller.kind === 'installation' &&
      caller.permissions &&
      caller.permissions.contents !== 'write'
    )
      return refuse(403, 'Resource not accessible by integration');
    if (pullRequest.state !== 'open' || pullRequest.draft)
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
    return ok({
      sha: commitSha(`merge ${pullRequest.head.sha}`),
      merged: true,
      message: 'Pull Request successfully merged',
    });
  },
};
