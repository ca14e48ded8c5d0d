import type { DestinationItem } from '../../../contracts/destinations.js';
import { describeDuration } from '../../../platform/duration.js';
import type { Target } from '../settings.js';
import type { StoredDestination } from '../store/destinations.js';
import { restoreStats, type Stats } from './outcome.js';

type Policy = Pick<
  Target,
  'name' | 'secretEnv' | 'order' | 'failingAfter' | 'stalledAfter' | 'giveUpAfter'
>;

export type DestinationState = Pick<DestinationItem, 'state' | 'detail'>;

export const isInTrouble = ({ state }: DestinationState) =>
  state === 'rejecting' || state === 'down' || state === 'stalled';

/** `status` is null if no answer came. */
export function likelyCause(
  status: number | null,
  { secretEnv }: Pick<Policy, 'secretEnv'>,
): string {
  // Probot answers 400 to a wrong signature.
  if (status === 400 || status === 401 || status === 403)
    return `The secret may be wrong: check that ${secretEnv} holds the bot's webhook secret.`;
  if (status === 404 || status === 405)
    return "The path may be wrong: check the destination's `url`.";
  if (status === 413)
    return 'The bot, or a proxy before it, limits the size of a body: raise that limit.';
  if (status === 429) return "It wants fewer posts: set the destination's `maxPerSecond`.";
  if (status === null || [502, 503, 504].includes(status))
    return "Check that the bot runs at the destination's `url`, and answers within `timeout`.";
  return "The bot's own log should say why.";
}

/** A failure that its retry mends is no trouble, so one counts after this many attempts, or while none of its event has been taken since. */
const LASTING_ATTEMPTS = 3;

/** For a destination that takes some deliveries and not others. */
function describeRejected(
  { rejected, resumedAt }: StoredDestination,
  { acceptedEvents }: Stats,
  policy: Policy,
  nowMs: number,
): string | undefined {
  const lasting = rejected.filter(
    ({ event, attempts, lastAttemptMs }) =>
      attempts >= LASTING_ATTEMPTS || !(Number(acceptedEvents[event]) > lastAttemptMs),
  );
  const [first, second] = lasting;
  const isOld =
    second && nowMs - Math.max(second.owedAtMs, resumedAt?.getTime() ?? 0) >= policy.stalledAfter;
  if (!first || (lasting.length < policy.failingAfter && !isOld)) return undefined;
  const events = [...new Set(lasting.map(({ event }) => event))].slice(0, 5).join(', ');
  return (
    `It has not taken ${lasting.length} or more deliveries of ${events}, the oldest for ${describeDuration(nowMs - first.owedAtMs)}. ` +
    `To that one it ${first.result}. ${likelyCause(first.status, policy)}`
  );
}

/** The one verdict behind health, alerts, the list and the metrics. */
export function stateOf(
  stored: StoredDestination,
  policy: Policy,
  nowMs: number,
): DestinationState {
  // How its posts went before the pause says nothing of how it is now.
  if (stored.paused)
    return {
      state: 'paused',
      detail: `Run \`hookwarden destinations resume ${policy.name}\` to go on.`,
    };

  const stats = restoreStats(stored.stats);
  const { failedIds, unanswered, isDown, throttles, throttledUntilMs } = stats;
  const last = `Last time it ${stats.lastResult ?? ''}. ${likelyCause(stats.lastStatus, policy)}`;
  const failedOften = failedIds.length >= policy.failingAfter;
  if (isDown && (failedOften || unanswered >= policy.failingAfter))
    return { state: 'down', detail: `It does not answer, and its forwards wait. ${last}` };
  const rejection = describeRejected(stored, stats, policy, nowMs);
  if (rejection !== undefined) return { state: 'rejecting', detail: rejection };
  if (failedOften)
    return {
      state: 'rejecting',
      detail: `It has rejected ${policy.failingAfter} or more different deliveries in a row. ${last}`,
    };
  if (throttles >= policy.failingAfter)
    return {
      state: 'rejecting',
      detail: `It has asked for a pause ${throttles} times in a row. ${last}`,
    };
  const [first, second] = stored.oldest;
  if (first && policy.order === 'strict' && nowMs - first.owedAtMs >= policy.giveUpAfter) {
    const age = describeDuration(nowMs - first.owedAtMs);
    return {
      state: 'stalled',
      detail: `It has not taken delivery ${first.id} in ${age}, and \`order: strict\` lets no later one pass it. See \`hookwarden why ${first.id}\`.`,
    };
  }
  // One delivery that it keeps rejecting is no backlog.
  const isLoneFailure = !isDown && throttles === 0 && failedIds.every((id) => id === first?.id);
  const waiting = isLoneFailure && first?.attempts ? second : first;
  const sinceMs = Math.max(
    waiting?.owedAtMs ?? nowMs,
    stats.lastSuccessMs ?? 0,
    stored.resumedAt?.getTime() ?? 0,
  );
  if (nowMs - sinceMs >= policy.stalledAfter) {
    const cause =
      failedIds.length > 0
        ? last
        : 'No post has ended: check in `hookwarden status` that the forwarder runs.';
    return {
      state: 'stalled',
      detail: `It has had a backlog and no success for ${describeDuration(nowMs - sinceMs)}. ${cause}`,
    };
  }
  if (throttledUntilMs > nowMs)
    return {
      state: 'throttled',
      detail: `It ${stats.lastResult ?? ''}, so nothing is posted for another ${describeDuration(throttledUntilMs - nowMs)}.`,
    };
  return { state: 'ok', detail: null };
}
