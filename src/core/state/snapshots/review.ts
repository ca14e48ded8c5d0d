import { id, login, object, requiredId, text, time, type Fields } from './fields.js';
import { versioned } from './version.js';

export type ReviewSnapshot = ReturnType<typeof reviewSnapshot>;

export interface ReviewEvent {
  snapshot: ReviewSnapshot;
  /** Only this event is sure to name the commit and the base branch that were reviewed. */
  isSubmission: boolean;
}

export function reviewSnapshot(
  review: Fields,
  of: { repositoryId: string | null; pullRequestId: string | null; baseRef: string | null },
  action: string | null = null,
) {
  const user = object(review.user);
  const columns = {
    id: requiredId(review, 'review'),
    repository_id: of.repositoryId,
    pull_request_id: of.pullRequestId,
    author: login(user),
    // Events give it in lower case, and the API in upper case.
    state: action === 'dismissed' ? action : (text(review.state)?.toLowerCase() ?? null),
    commit_id: text(review.commit_id),
    url: text(review.html_url),
    submitted_at: time(review.submitted_at),
    author_id: id(user.id),
    author_type: text(user.type),
    author_association: text(review.author_association),
    base_ref: of.baseRef,
  };
  // Once it is submitted, a dismissal is the only change to its verdict. The word sorts after any
  // digest, so it replaces a row that was stored without its author's id.
  return versioned(columns, [columns.state === 'dismissed', columns.submitted_at, 'with-author']);
}

export const isApp = (login: string, type: string | null) =>
  type === 'Bot' || login.endsWith('[bot]');
