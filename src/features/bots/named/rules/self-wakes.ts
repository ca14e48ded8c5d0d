import { hash } from 'node:crypto';
import type { BotClaim } from './items.js';

/** Two states that a bot flips between, with room for a round of three or four. */
const DIGESTS_KEPT = 4;

export interface SelfWakes {
  /** How many calls in a row the bot has caused itself. */
  selfWakes: number;
  recentDigests: string[];
}

export interface LastCall extends SelfWakes {
  hasWritten: boolean;
  /** It returned a `wakeAt` that was due already, or within a second. */
  askedAtOnce: boolean;
}

/** Without ids and times, which are new at every turn of a loop. */
function digestOf({ pullRequest: pull, checks, reviews, events }: Seen): string {
  const last = events.at(-1);
  const seen = [
    [pull.title, pull.state, pull.draft, pull.labels, pull.headSha, pull.requestedReviewers],
    [...new Set(checks.map(({ name, status, conclusion }) => [name, status, conclusion].join()))],
    reviews.map(({ author, state }) => [author, state]),
    [last?.event, last?.sender, last?.comment],
  ];
  return hash('sha1', JSON.stringify(seen), 'base64url').slice(0, 12);
}

type Seen = Pick<BotClaim, 'pullRequest' | 'checks' | 'reviews' | 'events'>;

/**
 * GitHub does not say which write caused an event, so two of three signs must agree: the last call
 * wrote, every event is from our own logins, and the bot has just seen this very state.
 * Undefined if there is nothing to store.
 */
export function countSelfWakes(
  last: LastCall,
  claim: Seen,
  ownLogins: string[],
): SelfWakes | undefined {
  const { events } = claim;
  const isOwn =
    events.length > 0 &&
    events.every(({ sender }) =>
      ownLogins.some((own) => own.toLowerCase() === sender?.toLowerCase()),
    );
  if (!isOwn && !last.hasWritten && !last.askedAtOnce)
    return last.selfWakes > 0 ? { selfWakes: 0, recentDigests: [] } : undefined;
  const digest = digestOf(claim);
  const isRepeat = events.length > 0 && last.recentDigests.includes(digest);
  const signs = [last.hasWritten, isOwn, isRepeat].filter(Boolean).length;
  return {
    selfWakes: last.askedAtOnce || signs >= 2 ? last.selfWakes + 1 : 0,
    recentDigests: [digest, ...last.recentDigests].slice(0, DIGESTS_KEPT),
  };
}
