import { login, requiredId, text, time, type Fields } from './fields.js';
import { versioned } from './version.js';

export type ReviewSnapshot = ReturnType<typeof reviewSnapshot>;

export function reviewSnapshot(
  review: Fields,
  { repositoryId, pullRequestId }: { repositoryId: string | null; pullRequestId: string | null },
  action: string | null = null,
) {
  const columns = {
    id: requiredId(review, 'review'),
    repository_id: repositoryId,
    pull_request_id: pullRequestId,
    author: login(review.user),
    // Events give it in lower case, and the API in upper case.
    state: action === 'dismissed' ? action : (text(review.state)?.toLowerCase() ?? null),
    commit_id: text(review.commit_id),
    url: text(review.html_url),
    submitted_at: time(review.submitted_at),
  };
  // Once it is submitted, a dismissal is the only change to its verdict.
  return versioned(columns, [columns.state === 'dismissed', columns.submitted_at]);
}
