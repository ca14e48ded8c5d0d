import { announce } from '../../core/deliveries/announce.js';
import { openDeliveryLog, type LogSource } from '../../core/deliveries/github-log.js';
import { MAX_BODY_BYTES, type Delivery } from '../../core/deliveries/rules/delivery.js';
import { insertDeliveries } from '../../core/deliveries/store/deliveries.js';
import type { AdminParts } from '../../core/feature.js';
import { classifyError, isOutage } from '../../platform/errors.js';
import type { GitHub } from '../../platform/github/client.js';
import { isRefusal, RateLimitedError } from '../../platform/github/errors.js';
import type { HooksSettings } from './settings.js';
import {
  beginAttempt,
  endAttempt,
  markLost,
  markRecovered,
  undoAttempt,
  type Attempt,
} from './store/pending.js';

export interface Recovery extends Pick<AdminParts, 'config' | 'db' | 'publisher' | 'log'> {
  github: GitHub;
  settings: HooksSettings;
  signal: AbortSignal;
}

/** `stop` means that the source has nothing due, or that GitHub needs a pause. */
export type AttemptOutcome = 'consumed' | 'failed' | 'stop';

type Answer =
  | { kind: 'fetched'; delivery: Delivery }
  | { kind: 'requested' }
  | { kind: 'lost'; reason: string };

/** A delivery that was only just listed gets some time before a 404 is believed. */
const ATTEMPTS_BEFORE_GONE = 3;

/** Gives one source's recovery: each call makes one attempt at the delivery that is due longest. */
export function recoverFrom(source: LogSource, recovery: Recovery): () => Promise<AttemptOutcome> {
  const { db, publisher, config, github, settings, log, signal } = recovery;
  const redelivers = settings.recovery === 'redeliver';
  const rules = {
    maxRedeliveries: redelivers ? settings.maxRedeliveries : null,
    delayMs: redelivers ? settings.redeliveryDelay : settings.retryDelay,
    maxDelayMs: settings.maxDelay,
    // A token, and then the request.
    holdMs: 2 * config.settings.github.timeout,
  };
  let requests = 0;
  const onRequest = () => requests++;
  const deliveryLog = openDeliveryLog(github, source, { priority: 'essential', signal, onRequest });

  async function ask({ id, logId, event, attempts }: Attempt): Promise<Answer> {
    if (redelivers) {
      await deliveryLog.redeliver(logId);
      return { kind: 'requested' };
    }
    const logged = await deliveryLog.delivery(logId).catch(async (error: unknown) => {
      if (!isRefusal(error, 404, 410) || attempts < ATTEMPTS_BEFORE_GONE) throw error;
      // A 404 may only mean no access, and then this throws too.
      await deliveryLog.page(new Date());
      return undefined;
    });
    if (!logged) return { kind: 'lost', reason: "GitHub's log no longer has this delivery." };
    const { payload: body, headers } = logged;
    if (!body) {
      return {
        kind: 'lost',
        reason: "GitHub's log has no payload for it. Try Redeliver in the hook's settings.",
      };
    }
    if (body.length > MAX_BODY_BYTES)
      return { kind: 'lost', reason: 'The payload is over 32 MiB.' };
    // Retention counts from `receivedAt`, and must be longer than that of every entry of the log.
    const fields = { source: 'recovered', encoding: 'json', receivedAt: new Date() } as const;
    return { kind: 'fetched', delivery: { id, event, headers, body, ...fields } };
  }

  async function store(delivery: Delivery) {
    const stored = await db.transaction(async (sql) => {
      // Empty if the webhook came meanwhile. The next sweep then marks the row `arrived`.
      const ids = await insertDeliveries(sql, [delivery]);
      if (ids.length > 0) await markRecovered(sql, delivery.id);
      return ids;
    });
    announce(publisher, 'github', stored, log);
  }

  async function afterFailure(
    attempt: Attempt,
    error: unknown,
    wasSent: boolean,
  ): Promise<AttemptOutcome> {
    const undo = (waitMs: number) =>
      undoAttempt(db, attempt, { wasRedelivery: redelivers, waitMs });
    if (signal.aborted) {
      // A write that has left may have been carried out.
      if (!redelivers || !wasSent) await undo(0);
      return 'stop';
    }
    const { errorClass, message } = classifyError(error);
    await endAttempt(db, attempt, message);
    if (error instanceof RateLimitedError) {
      await undo(error.retryAfterMs);
      return 'stop';
    }
    // No token could be had, so this was no redelivery.
    if (redelivers && !wasSent) await undo(rules.delayMs);
    log.warn(
      { delivery_id: attempt.id, reason: message },
      'an attempt to recover a delivery failed',
    );
    return isOutage(errorClass) ? 'stop' : 'failed';
  }

  return async () => {
    const attempt = await beginAttempt(db, source.name, rules);
    if (!attempt) return 'stop';
    const requestsBefore = requests;
    let answer: Answer;
    try {
      answer = await ask(attempt);
    } catch (error) {
      return afterFailure(attempt, error, requests > requestsBefore);
    }
    if (answer.kind === 'fetched') await store(answer.delivery);
    if (answer.kind === 'requested') await endAttempt(db, attempt, null);
    if (answer.kind !== 'lost') return 'consumed';
    await markLost(db, attempt, answer.reason);
    log.warn({ delivery_id: attempt.id, reason: answer.reason }, 'a missed delivery is lost');
    return 'failed';
  };
}
