import type { PullRequestState } from '../../../../../contracts/subjects.js';
import type { Role } from '../../../../../core/state/snapshots/access.js';
import { isApp } from '../../../../../core/state/snapshots/review.js';
import type { User } from '../../../../../core/state/tables/permissions.js';

// Whose verdicts count.

type Review = PullRequestState['reviews'][number];

export interface StoredReview extends Review {
  authorId: string | null;
  authorType: string | null;
  association: string | null;
  /** The pull request's base branch has been changed since. */
  isOfOldBase: boolean;
  /** What GitHub has lately said that its author may do. */
  role: Role | null;
}

export interface ReviewPolicy {
  hasCredentials: boolean;
  approvingApps: string[];
}

const WRITERS: (Role | null)[] = ['write', 'maintain', 'admin'];
const ASSOCIATED: (string | null)[] = ['OWNER', 'MEMBER', 'COLLABORATOR'];

/** `stored` is oldest first. A review that only comments leaves its author's verdict as it was. */
function latestOfEach(stored: StoredReview[]): StoredReview[] {
  const idOf = new Map(
    stored.flatMap(({ author, authorId }) => (authorId ? [[author, authorId]] : [])),
  );
  const latest = new Map<string, StoredReview>();
  for (const review of stored) {
    const { id, author, authorId, state } = review;
    const person =
      authorId ?? (author === null ? `review ${id}` : (idOf.get(author) ?? author.toLowerCase()));
    const before = latest.get(person);
    const keeps = state === 'commented' && before && before.state !== 'commented';
    // Under the login that they have now.
    latest.set(person, keeps ? { ...before, author, authorId, role: review.role } : review);
  }
  return [...latest.values()].sort((a, b) => (a.author ?? '').localeCompare(b.author ?? '', 'en'));
}

type Standing = 'writer' | 'outsider' | 'app' | 'deleted' | 'unknown';

function standingOf(
  review: StoredReview,
  { hasCredentials, approvingApps }: ReviewPolicy,
): Standing {
  const { author, authorType, association, role } = review;
  if (author === null || role === 'deleted') return 'deleted';
  if (isApp(author, authorType)) {
    const slug = (name: string) => name.toLowerCase().replace(/\[bot\]$/, '');
    return approvingApps.some((app) => slug(app) === slug(author)) ? 'writer' : 'app';
  }
  if (role !== null) return WRITERS.includes(role) ? 'writer' : 'outsider';
  if (hasCredentials || association === null) return 'unknown';
  return ASSOCIATED.includes(association) ? 'writer' : 'outsider';
}

function reasonOf({ state, isOfOldBase }: StoredReview, standing: Standing): string | undefined {
  if (standing === 'outsider') return 'its author has no write access';
  if (state === 'changes_requested') return undefined;
  if (standing === 'deleted') return "its author's account is deleted";
  if (standing === 'app')
    return 'its author is an App that the setting bots.approvingApps does not name';
  if (standing === 'unknown') return 'it is not known yet whether its author has write access';
  return state === 'approved' && isOfOldBase ? 'the base branch was changed after it' : undefined;
}

/** `unknown` has the people whom GitHub must be asked about. */
export function countReviews(stored: StoredReview[], policy: ReviewPolicy) {
  const counted: Pick<PullRequestState, 'reviews' | 'otherReviews'> & { unknown: User[] } = {
    reviews: [],
    otherReviews: [],
    unknown: [],
  };
  for (const review of latestOfEach(stored)) {
    const { id, author, authorId, state, commitId } = review;
    const standing = standingOf(review, policy);
    const reason = reasonOf(review, standing);
    if (reason === undefined) counted.reviews.push({ id, author, state, commitId });
    else counted.otherReviews.push({ id, author, state, commitId, reason });
    if (standing === 'unknown' && author !== null && policy.hasCredentials)
      counted.unknown.push({ login: author, userId: authorId });
  }
  return counted;
}
