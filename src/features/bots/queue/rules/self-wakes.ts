import { hash } from 'node:crypto';
import type { BotEvent } from '../../../../contracts/bots.js';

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

function digestOf(essence: unknown, events: BotEvent[]): string {
  const last = events.at(-1);
  return hash(
    'sha1',
    JSON.stringify([essence, last?.event, last?.sender, last?.comment]),
    'base64url',
  ).slice(0, 12);
}

/**
 * GitHub does not say which write caused an event, so two of three signs must agree: the last call
 * wrote, every event is from our own logins, and the bot has just seen this very state.
 * Undefined if there is nothing to store.
 */
export function countSelfWakes(
  { events, ...last }: LastCall & { events: BotEvent[] },
  subject: { essence(): unknown },
  ownLogins: string[],
): SelfWakes | undefined {
  const isOwn =
    events.length > 0 &&
    events.every(({ sender }) =>
      ownLogins.some((own) => own.toLowerCase() === sender?.toLowerCase()),
    );
  if (!isOwn && !last.hasWritten && !last.askedAtOnce)
    return last.selfWakes > 0 ? { selfWakes: 0, recentDigests: [] } : undefined;
  const digest = digestOf(subject.essence(), events);
  const isRepeat = events.length > 0 && last.recentDigests.includes(digest);
  const signs = [last.hasWritten, isOwn, isRepeat].filter(Boolean).length;
  return {
    selfWakes: last.askedAtOnce || signs >= 2 ? last.selfWakes + 1 : 0,
    recentDigests: [digest, ...last.recentDigests].slice(0, DIGESTS_KEPT),
  };
}
