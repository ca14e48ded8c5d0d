import { exponentialBackoffMs } from '../../../platform/backoff.js';
import { SECOND } from '../../../platform/duration.js';
import type { Target } from '../settings.js';

/** After this many different deliveries in a row get no answer, a destination gets one post at a time. */
const PROBE_AFTER = 20;
/** The weight of the latest post in the average latency. */
const LATENCY_WEIGHT = 0.1;

export interface PostResult {
  /**
   * `unreachable` and `throttled` speak of the destination. `rejected` may speak of this delivery alone, and
   * so may `broken`, which is a gateway's error or a reset, and `timeout`. `aborted` is our own doing.
   */
  kind: 'accepted' | 'rejected' | 'broken' | 'timeout' | 'unreachable' | 'throttled' | 'aborted';
  status: number | null;
  /** Follows "it": "answered 500". */
  text: string;
  /** The start of the answer's body. */
  answer: string;
  startedMs: number;
  durationMs: number;
  retryAfterMs?: number | undefined;
}

/** How a destination's posts have gone. It is stored, so that it outlives the sender. */
export interface Stats {
  /** The clock of `orderHold`. It stands still while the destination is surely down, or paused. */
  activeMs: number;
  /** Its reading at the last success, and the time of the last success with each event. */
  acceptedAtMs: number | null;
  acceptedEvents: Record<string, number>;
  /** The different deliveries that have failed since the last success, up to `PROBE_AFTER`. */
  failedIds: string[];
  /** Posts in a row that got no answer. */
  unanswered: number;
  isDown: boolean;
  isUnreachable: boolean;
  /** Pauses that the destination has asked for since the last success. */
  throttles: number;
  throttledUntilMs: number;
  lastAttemptMs: number | null;
  lastSuccessMs: number | null;
  lastStatus: number | null;
  lastResult: string | null;
  latencyMs: number | null;
  accepted: number;
  failed: number;
  totalPostMs: number;
}

export function restoreStats(stored: Partial<Stats> = {}): Stats {
  return {
    activeMs: 0,
    acceptedAtMs: null,
    acceptedEvents: {},
    failedIds: [],
    unanswered: 0,
    isDown: false,
    isUnreachable: false,
    throttles: 0,
    throttledUntilMs: 0,
    lastAttemptMs: null,
    lastSuccessMs: null,
    lastStatus: null,
    lastResult: null,
    latencyMs: null,
    accepted: 0,
    failed: 0,
    totalPostMs: 0,
    ...stored,
  };
}

export const needsProbing = ({ unanswered, failedIds }: Stats) =>
  unanswered >= PROBE_AFTER && failedIds.length >= PROBE_AFTER;

/** Until then, it may be a few deliveries that a healthy destination chokes on. */
export const isSurelyDown = (stats: Stats) => stats.isUnreachable || needsProbing(stats);

/** The relay may send events of any name. */
const MAX_EVENTS = 200;
/** A forward that got no answer at the end of its hold leaves the later ones this long for their try. */
const TRIAL_MS = 5 * SECOND;

/** Whether a post that got no answer is down to its delivery, since others were taken after its first failure. */
const isOwnFault = ({ kind }: PostResult, failedAtMs: number | null, { acceptedAtMs }: Stats) =>
  kind === 'rejected' ||
  ((kind === 'broken' || kind === 'timeout') &&
    failedAtMs !== null &&
    (acceptedAtMs ?? -1) > failedAtMs);

type Policy = Pick<Target, 'backoff' | 'maxRetryAfter' | 'giveUpAfter' | 'order' | 'orderHold'>;

export function statsAfter(
  stats: Stats,
  { id, event, failedAtMs }: { id: string; event: string; failedAtMs: number | null },
  result: PostResult,
  policy: Policy,
): Stats {
  const { kind, startedMs, durationMs } = result;
  if (kind === 'aborted') return stats;
  const nowMs = startedMs + durationMs;
  const isAnswered = kind === 'accepted' || kind === 'rejected' || kind === 'throttled';
  const latencyMs = stats.latencyMs ?? durationMs;
  const next: Stats = {
    ...stats,
    lastAttemptMs: startedMs,
    lastStatus: result.status,
    lastResult: result.text,
    latencyMs: isAnswered ? latencyMs + (durationMs - latencyMs) * LATENCY_WEIGHT : stats.latencyMs,
    totalPostMs: stats.totalPostMs + durationMs,
    unanswered: isAnswered ? 0 : stats.unanswered + 1,
    isDown: false,
    isUnreachable: kind === 'unreachable',
  };
  if (kind === 'accepted') {
    const { acceptedEvents } = stats;
    const fits =
      Object.hasOwn(acceptedEvents, event) || Object.keys(acceptedEvents).length < MAX_EVENTS;
    // A post that was under way when the pause began says nothing of what comes after it.
    if (nowMs >= stats.throttledUntilMs) next.throttles = 0;
    return Object.assign(next, {
      failedIds: [],
      lastSuccessMs: nowMs,
      acceptedAtMs: stats.activeMs,
      acceptedEvents: fits ? { ...acceptedEvents, [event]: nowMs } : acceptedEvents,
      accepted: stats.accepted + 1,
    });
  }

  next.failed++;
  if (kind === 'throttled') {
    // The posts that were under way side by side all get this answer, and count as one.
    const isNew = nowMs >= stats.throttledUntilMs;
    if (isNew) next.throttles++;
    const waitMs = result.retryAfterMs ?? exponentialBackoffMs(policy.backoff, next.throttles);
    const untilMs = nowMs + Math.min(waitMs, policy.maxRetryAfter);
    next.throttledUntilMs = Math.max(stats.throttledUntilMs, untilMs);
    if (!isNew) return next;
  }
  if (!stats.failedIds.includes(id)) next.failedIds = [...stats.failedIds, id].slice(-PROBE_AFTER);
  if (!isAnswered && isOwnFault(result, failedAtMs, stats))
    return Object.assign(next, { unanswered: stats.unanswered, isDown: stats.isDown });
  // One delivery may make a healthy bot hang, so a timeout counts only beside another's.
  next.isDown =
    kind === 'unreachable' ||
    kind === 'broken' ||
    (kind === 'timeout' && next.unanswered > 1 && next.failedIds.length > 1);
  return next;
}

export interface Attempted {
  /** Before this attempt. */
  attempts: number;
  owedAtMs: number;
  isLate: boolean;
  holdsSubject: boolean;
  failedAtMs: number | null;
  /** That of the first pending forward of its subject. */
  firstFailedAtMs: number | null;
}

export interface ForwardEnd {
  /** As in the table. */
  failure?: 'rejected' | 'unanswered';
  state: 'delivered' | 'set_aside' | 'pending';
  waitMs: number;
  holdsSubject: boolean;
  failedAtMs: number | null;
}

/** What becomes of a forward after a post. `stats` includes that post. */
export function forwardAfter(
  forward: Attempted,
  result: PostResult,
  stats: Stats,
  policy: Policy,
): ForwardEnd {
  const { holdsSubject, failedAtMs } = forward;
  const end = (state: ForwardEnd['state']) => ({ state, waitMs: 0, holdsSubject, failedAtMs });
  if (result.kind === 'accepted') return end('delivered');
  if (result.kind === 'aborted') return end('pending');
  const ageMs = result.startedMs + result.durationMs - forward.owedAtMs;
  // Once it is set aside, later ones would pass it.
  if (ageMs >= policy.giveUpAfter && policy.order !== 'strict') return end('set_aside');
  // The whole destination waits, and then this forward is due at once.
  if (result.kind === 'throttled') return end('pending');

  const backoffMs = exponentialBackoffMs(policy.backoff, forward.attempts + 1);
  const { firstFailedAtMs } = forward;
  // The time that it has waited behind another failure counts, so that holds do not add up.
  const heldFromMs =
    failedAtMs ??
    (firstFailedAtMs === null ? stats.activeMs : Math.max(firstFailedAtMs, stats.activeMs - ageMs));
  const failed = {
    ...end('pending'),
    waitMs: backoffMs,
    failedAtMs: heldFromMs,
    failure: isOwnFault(result, failedAtMs, stats) ? ('rejected' as const) : undefined,
  };
  if (policy.order !== 'subject') return failed;
  // One that is out of order already has no order to keep.
  if (forward.isLate) return { ...failed, holdsSubject: false };
  if (holdsSubject && isSurelyDown(stats)) return failed;
  // It gets a last try at the end of its hold, and is passed only if that fails too.
  const holdLeftMs = policy.orderHold - (stats.activeMs - heldFromMs);
  if (holdsSubject && holdLeftMs > 0) return { ...failed, waitMs: Math.min(backoffMs, holdLeftMs) };
  if (failed.failure) return { ...failed, holdsSubject: false };
  // Only a later one can tell whether the destination is down. If none is taken, the hold begins anew.
  const waitMs = Math.max(backoffMs, Math.min(policy.orderHold, TRIAL_MS));
  return { ...failed, holdsSubject: false, failure: 'unanswered', waitMs };
}
