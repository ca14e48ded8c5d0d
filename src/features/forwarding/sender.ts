import { setMaxListeners } from 'node:events';
import { recentBody } from '../../core/deliveries/recent-bodies.js';
import { payloadBytes } from '../../core/deliveries/rules/delivery.js';
import { readBody } from '../../core/deliveries/store/body.js';
import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Logger } from '../../platform/log.js';
import { createSleeper } from '../../platform/sleeper.js';
import type { Services } from '../../runtime/services.js';
import { createByteBudget } from './byte-budget.js';
import { destinationSecret } from './destination-settings.js';
import { createLoader, type Forward } from './loader.js';
import { postDelivery } from './post.js';
import {
  forwardAfter,
  isSurelyDown,
  needsProbing,
  restoreStats,
  statsAfter,
  type PostResult,
} from './rules/outcome.js';
import { createSubjectQueue } from './rules/queue.js';
import type { Target } from './settings.js';
import {
  makeDue,
  renewLease,
  type DestinationRow,
  type SenderLease,
} from './store/destinations.js';
import { holdAgain, recordAttempts, setAsideOverdue, type Attempt } from './store/results.js';

/** As long as Temporal takes to give a killed worker's step to another. */
export const LEASE_MS = 8 * SECOND;
const RENEW_MS = 2 * SECOND;
/** While there is work in hand, results are gathered for this long, and share a commit. */
const GATHER_MS = 20;
/** While notifications work and nothing is pending, only one poll in this many is made. */
const QUIET_POLLS = 8;
const MAX_PROBE_GAP_MS = 5 * SECOND;
/** How long a post that began after the deadline may keep the cycle waiting. */
const LAST_POSTS_MS = 2 * SECOND;

export interface ForwardCounts {
  forwarded: number;
  failed: number;
  set_aside: number;
}

/** What the senders of one cycle share. */
export interface SharedWindow {
  services: Services;
  log: Logger;
  signal: AbortSignal;
  deadlineMs: number;
  /** The names of the destinations that keep the cycle open, with a post or a load from before its deadline. */
  keepingOpen: Set<string>;
  /** Each is called when there are new forwards, or when an operator has changed a destination. */
  listeners: Set<(wasSteered: boolean) => void>;
  /** Whether a notification has come through, which it does not behind a transaction pooler. */
  isListening: boolean;
  brokerHasDeliveries: () => Promise<boolean>;
  count: (name: keyof ForwardCounts, by?: number) => void;
}

/**
 * Posts to one destination until the window closes or the lease is lost. Posts go out from memory,
 * while one loop records their results and loads the next forwards. So a crash repeats the last few.
 */
export async function runSender(
  window: SharedWindow,
  target: Target,
  lease: SenderLease,
  row: DestinationRow,
): Promise<void> {
  const { services, log, deadlineMs, keepingOpen, count } = window;
  const { db, config } = services;
  const { name } = target;
  const secret = destinationSecret(target, config.secrets);
  const queue = createSubjectQueue<Forward>();
  const loader = createLoader(services, target, queue, window.brokerHasDeliveries);
  // Equal shares, so that a destination that hangs holds no memory that another waits for.
  const withBytes = createByteBudget(
    (target.maxInFlightMiB * 2 ** 20) / config.settings.destinations.length,
  );
  const ended = new AbortController();
  const signal = AbortSignal.any([window.signal, ended.signal]);
  setMaxListeners(0, signal);

  let stats = restoreStats(row.stats);
  let { paused, retries } = row;
  const posts = new Set<Promise<void>>();
  let postsBeforeDeadline = 0;
  let attempts: Attempt<Forward>[] = [];
  let isOpen = true;
  let isBack = false as boolean;
  let failure: Error | undefined;
  let nextPostMs = target.maxPerSecond
    ? (stats.lastAttemptMs ?? 0) + SECOND / target.maxPerSecond
    : 0;
  let postTimer: NodeJS.Timeout | undefined;
  let clockMs = Date.now();
  let renewAtMs = clockMs + RENEW_MS;
  // By this process's own clock too, so that it posts nothing more after it was frozen.
  let leaseEndsMs = clockMs + LEASE_MS - RENEW_MS;
  const leaseTimer = setTimeout(() => ended.abort(), LEASE_MS - RENEW_MS);
  let wasNotified = false;
  /** When the last of the retries that it has planned is due. */
  let lastRetryMs = 0;
  const { sleep, wake } = createSleeper(signal);

  function onNotification(wasSteered: boolean): void {
    if (wasSteered) renewAtMs = 0;
    wasNotified = true;
    wake();
  }

  function advanceClock(): void {
    const fromMs = Math.max(clockMs, stats.throttledUntilMs);
    clockMs = Date.now();
    if (!paused && !isSurelyDown(stats)) stats.activeMs += Math.max(0, clockMs - fromMs);
  }

  function startPosts(isFirstRound = false): void {
    for (;;) {
      const nowMs = Date.now();
      const isInTime = nowMs < deadlineMs || isFirstRound;
      // After the deadline, a destination goes on only while a slower one keeps the cycle open.
      const mayStart =
        isInTime || (postsBeforeDeadline === 0 && keepingOpen.size > Number(keepingOpen.has(name)));
      if (!isOpen || !mayStart || paused || signal.aborted || nowMs >= leaseEndsMs) return;
      const isProbe = needsProbing(stats);
      if (posts.size >= (isProbe ? 1 : target.concurrency) || queue.readySubjects() === 0) return;
      const probeAtMs = isProbe
        ? (stats.lastAttemptMs ?? 0) + Math.min(target.backoff.max, MAX_PROBE_GAP_MS)
        : 0;
      const waitMs = Math.max(nextPostMs, probeAtMs, stats.throttledUntilMs) - nowMs;
      if (waitMs > 0) {
        clearTimeout(postTimer);
        postTimer = setTimeout(startPosts, waitMs);
        return;
      }
      const forward = queue.take();
      if (!forward) return;
      // A timer is a little late, which must not add up to a lower rate.
      if (target.maxPerSecond)
        nextPostMs = Math.max(nextPostMs, nowMs - 2) + SECOND / target.maxPerSecond;
      if (isInTime) postsBeforeDeadline++;
      const posting = send(forward)
        .catch((error: unknown) => void (failure ??= error as Error))
        .then(() => {
          posts.delete(posting);
          if (isInTime) postsBeforeDeadline--;
          startPosts();
          if (queue.readySubjects() === 0 || loader.hasMore()) wake();
        });
      posts.add(posting);
    }
  }

  function post(forward: Forward, stored: Buffer | undefined) {
    const body = stored && payloadBytes(stored, forward.encoding);
    const { id, event, headers, late } = forward;
    return (
      body &&
      postDelivery(target, secret, { id, event, headers, body, isLate: late !== null }, signal)
    );
  }

  async function send(forward: Forward): Promise<void> {
    const loaded = forward.body ?? recentBody(forward);
    const result = await (loaded
      ? post(forward, loaded)
      : withBytes(forward.bytes, async () => {
          signal.throwIfAborted();
          return post(forward, await readBody(db, forward));
        }).catch((error: unknown) => {
          if (!signal.aborted) throw error;
          return null;
        }));
    loader.release(forward);
    // It was never posted, so it stays as it is in the table.
    if (result === null) return;

    advanceClock();
    const before = stats;
    if (result) stats = statsAfter(stats, forward, result, target);
    isBack ||= before.unanswered >= target.failingAfter && before.isDown && stats.unanswered === 0;
    const end = result
      ? forwardAfter({ ...forward, isLate: forward.late !== null }, result, stats, target)
      : { ...forward, state: 'set_aside' as const, waitMs: 0 };
    attempts.push({ forward, end, result: result ?? notPosted() });
    const holds = end.state === 'pending' && (end.holdsSubject || target.order === 'strict');
    for (const dropped of queue.finish(forward, holds)) loader.release(dropped);
  }

  async function record(): Promise<void> {
    if (attempts.length === 0) return;
    const batch = attempts;
    attempts = [];
    const left = new Set(await recordAttempts(db, name, batch));
    attempts.unshift(...left);
    const unanswered = batch.filter(
      ({ forward, end }) =>
        end.failure === 'unanswered' ||
        (forward.firstFailedAtMs !== null && end.state === 'pending' && isSurelyDown(stats)),
    );
    if (unanswered.length > 0 && target.order === 'subject')
      await holdAgain(
        db,
        name,
        unanswered.map(({ forward }) => forward.key),
        { activeMs: stats.activeMs, isSurelyDown: isSurelyDown(stats) },
      );
    for (const { forward, end, result } of batch.filter((attempt) => !left.has(attempt))) {
      queue.recorded(forward);
      if (end.state === 'pending') lastRetryMs = Math.max(lastRetryMs, Date.now() + end.waitMs);
      if (result.kind !== 'aborted')
        count(
          end.state === 'delivered'
            ? 'forwarded'
            : end.state === 'pending'
              ? 'failed'
              : 'set_aside',
        );
      if (end.state === 'set_aside')
        log.warn(
          { delivery_id: forward.id, destination: name, result: result.text },
          'a forward was set aside',
        );
    }
  }

  async function renew(): Promise<void> {
    advanceClock();
    const askedMs = Date.now();
    renewAtMs = askedMs + RENEW_MS;
    const latest = await renewLease(db, lease, LEASE_MS, stats);
    if (!latest || Date.now() - askedMs > RENEW_MS) {
      ended.abort();
      return;
    }
    leaseEndsMs = askedMs + LEASE_MS - RENEW_MS;
    leaseTimer.refresh();
    if (latest.retries !== retries) {
      stats = {
        ...stats,
        throttledUntilMs: 0,
        unanswered: Math.min(stats.unanswered, target.failingAfter),
      };
      loader.restart();
    }
    ({ paused, retries } = latest);
    if (needsProbing(stats) && !paused && target.order !== 'strict')
      count(
        'set_aside',
        await setAsideOverdue(db, name, target.giveUpAfter, 'was down for too long'),
      );
  }

  window.listeners.add(onNotification);
  try {
    for (let isFirstRound = true; !signal.aborted && !failure; isFirstRound = false) {
      const expectsNew = wasNotified;
      wasNotified = false;
      await record();
      if (Date.now() >= renewAtMs) await renew();
      if (isBack) {
        // Their backoffs grew during the outage, and say nothing of the forwards themselves.
        isBack = false;
        await makeDue(db, name);
      }
      const isWaiting = !paused && (await loader.load(expectsNew));
      startPosts(isFirstRound);

      if (Date.now() >= deadlineMs && postsBeforeDeadline === 0) keepingOpen.delete(name);
      if (keepingOpen.size === 0) break;
      const isBusy = posts.size > 0 || attempts.length > 0 || isWaiting;
      const isQuiet =
        window.isListening &&
        !isBusy &&
        queue.size() === 0 &&
        Date.now() > lastRetryMs + target.pollInterval;
      const pollMs = isQuiet
        ? Math.min(
            QUIET_POLLS * target.pollInterval,
            Math.max(deadlineMs - Date.now(), target.pollInterval),
          )
        : target.pollInterval;
      if (paused || !loader.hasMore())
        await sleep(
          attempts.length > 0 || isWaiting
            ? GATHER_MS
            : Math.min(pollMs, isBusy ? 5 * GATHER_MS : RENEW_MS),
        );
    }
  } finally {
    isOpen = false;
    window.listeners.delete(onNotification);
    clearTimeout(postTimer);
    if (!failure) await Promise.race([Promise.all(posts), pause(LAST_POSTS_MS, signal)]);
    ended.abort();
    await Promise.all(posts);
    clearTimeout(leaseTimer);
  }
  await record();
  advanceClock();
  await renewLease(db, lease, 0, stats);
  if (failure) throw failure;
}

function notPosted(): PostResult {
  const text = 'was not asked: the form has no payload';
  return { kind: 'rejected', status: null, text, answer: '', startedMs: Date.now(), durationMs: 0 };
}
