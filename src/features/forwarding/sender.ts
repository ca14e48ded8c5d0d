import { setMaxListeners } from 'node:events';
import { raiseAlerts } from '../../core/alerts/raise.js';
import { countedObservation, type Observation } from '../../core/alerts/rules/alert.js';
import { payloadBytes } from '../../core/deliveries/rules/delivery.js';
import type { Destination } from '../../core/outbox/rules/destination.js';
import { destinationSecret } from '../../core/outbox/settings.js';
import { exponentialBackoffMs } from '../../platform/backoff.js';
import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { watchForOutage, type PostsUnanswered } from './outage.js';
import { postDelivery, type PostResult } from './post.js';
import type { ForwarderSettings } from './settings.js';
import {
  claimForwards,
  countRecentlySetAside,
  recordAttempt,
  setAsideOverdue,
  type Forward,
} from './store.js';

const MAX_PROBE_GAP_MS = 5 * SECOND;
/** How long a post that began after the deadline may keep the cycle waiting. */
const LATE_POST_MS = 2 * SECOND;
const LEASE_MARGIN_MS = 10 * SECOND;

export interface ForwardCounts {
  forwarded: number;
  failed: number;
  set_aside: number;
}

/** What the lanes of one cycle share. */
export interface SharedWindow {
  deadlineMs: number;
  /** The posts that began before the deadline and have not ended, and the lanes that may begin one. */
  begunInTime: Set<Promise<void> | Destination>;
  count: (name: keyof ForwardCounts, by?: number) => void;
  postsUnanswered: PostsUnanswered;
}

/** Posts what one destination is owed until the deadline. Each destination has a lane of its own. */
export async function runLane(
  step: StepContext,
  { db, config }: Services,
  settings: ForwarderSettings,
  destination: Destination,
  { deadlineMs, begunInTime, count, postsUnanswered }: SharedWindow,
): Promise<void> {
  const { log } = step;
  const closing = new AbortController();
  const signal = AbortSignal.any([step.signal, closing.signal]);
  const { name, url } = destination;
  const target = {
    url,
    secret: destinationSecret(destination, config.secrets),
    timeoutMs: settings.timeout,
  };
  const underWay = new Set<Promise<void>>();
  const outage = watchForOutage(name, postsUnanswered);
  let failure: Error | undefined;
  setMaxListeners(0, signal);

  const raise = (observation: Observation) =>
    raiseAlerts(db, config.settings.alerts, log, [observation]);
  const alertOfSetAside = async () =>
    raise(
      countedObservation(
        `forwards:${name}`,
        await countRecentlySetAside(db, name),
        `Forwards to ${name} that were set aside in the last day`,
        'GET /api/v1/deliveries?forward=set_aside',
      ),
    );

  async function send(forward: Forward): Promise<void> {
    const body = payloadBytes(forward.body, forward.encoding);
    const result: PostResult = body
      ? await postDelivery(target, { ...forward, body }, signal)
      : { kind: 'rejected', text: 'was not asked: the form has no payload' };
    if (result.kind === 'accepted') {
      await recordAttempt(db, forward, { state: 'delivered' }, result.text);
      count('forwarded');
    } else if (signal.aborted) {
      return recordAttempt(db, forward, { state: 'pending', waitMs: 0 }, result.text);
    } else if (!body || Date.now() - forward.owedAt.getTime() >= settings.giveUpAfter) {
      await recordAttempt(db, forward, { state: 'set_aside' }, result.text);
      count('set_aside');
      log.warn(
        { delivery_id: forward.id, destination: name, result: result.text },
        'a forward was set aside',
      );
      await alertOfSetAside();
    } else {
      await recordAttempt(
        db,
        forward,
        { state: 'pending', waitMs: exponentialBackoffMs(settings.backoff, forward.attempts) },
        result.text,
      );
      count('failed');
    }
    const news = body && outage.notePost(forward.id, result);
    if (news) await raise(news);
  }

  // The cycle waits for a slow destination's last posts. The other lanes go on meanwhile.
  const isOpen = () => !signal.aborted && !failure && begunInTime.size > 0;
  const isHoldingUp = () =>
    !begunInTime.has(destination) && [...underWay].some((sending) => begunInTime.has(sending));
  try {
    begunInTime.add(destination);
    await alertOfSetAside();
    do {
      const isDown = outage.isDown();
      const free = isHoldingUp() ? 0 : (isDown ? 1 : settings.concurrency) - underWay.size;
      const due =
        free > 0 ? await claimForwards(db, name, free, settings.timeout + LEASE_MARGIN_MS) : [];
      for (const forward of due) {
        const sending = send(forward)
          .catch((error: unknown) => void (failure ??= error as Error))
          .finally(() => underWay.delete(sending) && begunInTime.delete(sending));
        underWay.add(sending);
        if (begunInTime.has(destination)) begunInTime.add(sending);
      }
      if (isDown) {
        await waitOutOutage();
      } else if (underWay.size > 0 && due.length === free) {
        await Promise.race([...underWay, pause(SECOND)]);
      } else if (due.length < free) {
        await pause(settings.pollInterval, signal);
      }
      if (Date.now() >= deadlineMs) begunInTime.delete(destination);
    } while (isOpen());
  } finally {
    begunInTime.delete(destination);
    await Promise.all([...underWay].filter((sending) => begunInTime.has(sending)));
    await Promise.race([Promise.all(underWay), pause(LATE_POST_MS, signal)]);
    closing.abort();
    await Promise.all(underWay);
  }
  if (failure) throw failure;

  async function waitOutOutage(): Promise<void> {
    const overdue = await setAsideOverdue(
      db,
      { only: name },
      settings.giveUpAfter,
      'was down for too long',
    );
    count('set_aside', overdue);
    if (overdue > 0) await alertOfSetAside();
    const leftMs = Math.max(deadlineMs - Date.now(), settings.pollInterval);
    await pause(Math.min(settings.backoff.max, MAX_PROBE_GAP_MS, leftMs), signal);
  }
}
