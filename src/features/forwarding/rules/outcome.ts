import { exponentialBackoffMs } from '../../../platform/backoff.js';
import type { Target } from '../settings.js';

/** After this many different deliveries in a row get no answer, a destination gets one post at a time. */
const PROBE_AFTER = 20;
/** The weight of the latest post in the average latency. */
const LATENCY_WEIGHT = 0.1;

export interface PostResult {
  /**
   * `unreachable` and `throttled` speak of the destination. `rejected` and `timeout` may speak of
   * this delivery alone. `aborted` is our own doing.
   */
  kind: 'accepted' | 'rejected' | 'timeout' | 'unreachable' | 'throttled' | 'aborted';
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
  /** The clock of `orderHold`. It stands still while the destination is down or paused. */
  activeMs: number;
  /** The different deliveries that have failed since the last success, up to `PROBE_AFTER`. */
  failedIds: string[];
  /** Posts in a row that got no answer. */
  unanswered: number;
  isDown: boolean;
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
    failedIds: [],
    unanswered: 0,
    isDown: false,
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

type Policy = Pick<Target, 'backoff' | 'maxRetryAfter' | 'giveUpAfter' | 'order' | 'orderHold'>;

export function statsAfter(stats: Stats, id: string, result: PostResult, policy: Policy): Stats {
  const { kind, startedMs, durationMs } = result;
  if (kind === 'aborted') return stats;
  const nowMs = startedMs + durationMs;
  const isAnswered = kind !== 'timeout' && kind !== 'unreachable';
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
  };
  if (kind === 'accepted') {
    // A post that was under way when the pause began says nothing of what comes after it.
    if (nowMs >= stats.throttledUntilMs) next.throttles = 0;
    return Object.assign(next, {
      failedIds: [],
      lastSuccessMs: nowMs,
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
  // One delivery may make a healthy bot hang, so a timeout counts only beside another's.
  next.isDown =
    kind === 'unreachable' ||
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
}

export interface ForwardEnd {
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
  if (policy.order !== 'subject') return { ...end('pending'), waitMs: backoffMs };
  const heldFromMs = failedAtMs ?? stats.activeMs;
  const holdLeftMs = policy.orderHold - (stats.activeMs - heldFromMs);
  // One that is out of order already has no order to keep.
  const holds = holdsSubject && !forward.isLate && (holdLeftMs > 0 || stats.isDown);
  return {
    state: 'pending',
    // It gets a last try at the end of its hold, and is passed only if that fails too.
    waitMs: holds && !stats.isDown ? Math.min(backoffMs, holdLeftMs) : backoffMs,
    holdsSubject: holds,
    failedAtMs: heldFromMs,
  };
}
