import { encodeDelivery } from '../../core/deliveries/messages.js';
import type { Delivery } from '../../core/deliveries/rules/delivery.js';
import { storeBatch } from '../../core/deliveries/store-batch.js';
import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { firstSuccess, joinErrors } from '../../platform/hedge.js';
import type { Logger } from '../../platform/log.js';
import { openDatabase } from '../../platform/postgres/database.js';
import type { Publisher } from '../../platform/rabbitmq/publisher.js';
import { MIB } from './body-budget.js';
import { createGroupCommit, GROUP_COMMIT_CONNECTIONS } from './group-commit.js';
import { checkDeliveriesWritable } from './probe.js';
import { Refusal } from './refusal.js';

const EXTRA_MS_PER_MIB = 200;
/** Left for reading the request and writing the answer. */
const ANSWER_MARGIN = 0.9;
/** The time limit after PostgreSQL and the broker have both failed the previous delivery. */
const FAIL_FAST_MS = SECOND / 2;
const READY_MS = 0.8 * SECOND;

export type Acceptance = 'stored' | 'queued';

export interface Intake {
  /** Resolves once the delivery is durable, with where. Throws a refusal if it is nowhere. */
  accept(delivery: Delivery): Promise<Acceptance>;
  /** Whether a delivery could be stored now. Answers within a second. */
  isReady(): Promise<boolean>;
  close(): Promise<void>;
}

/**
 * Commits to PostgreSQL, and also publishes to the broker if that fails or is slow. Whichever is
 * first counts, and a copy in both is harmless because the GUID is stored once. PostgreSQL is tried
 * for every delivery, also during an outage, so that its return needs no detecting.
 */
export function openIntake(
  databaseUrl: string,
  publisher: Publisher,
  answerWithinMs: number,
  log: Logger,
): Intake {
  // A pool of its own: no slow list or report can take a connection from the intake.
  const db = openDatabase(databaseUrl, log, {
    connections: GROUP_COMMIT_CONNECTIONS + 1,
    connectTimeoutMs: 2 * SECOND,
    queryTimeoutMs: 10 * SECOND,
  });
  let readiness: Promise<boolean> | undefined;
  let last: Acceptance | 'refused' = 'stored';
  const commit = createGroupCommit((batch) => storeBatch(db, publisher, log, batch));

  function note(outcome: typeof last, err?: unknown): void {
    if (outcome === last) return;
    last = outcome;
    if (outcome === 'stored') log.info('deliveries go to PostgreSQL again');
    else if (outcome === 'queued')
      log.warn({ err }, 'PostgreSQL is down or slow, so deliveries go to the broker');
    else log.error({ err }, 'a delivery could be stored nowhere, and was refused');
  }

  async function storeOrPublish(
    delivery: Delivery,
    committed: Promise<void>,
    limitMs: number,
  ): Promise<Acceptance> {
    let databaseError: unknown;
    const places = [
      committed.then(
        () => 'stored' as const,
        (error: unknown) => {
          throw (databaseError = error);
        },
      ),
      encodeDelivery(delivery)
        .then((message) => publisher.publish('github-database', message))
        .then(() => 'queued' as const),
    ];
    try {
      const either = Promise.any(places).catch((both: unknown) => {
        throw joinErrors((both as AggregateError).errors);
      });
      const outcome = await withDeadline(either, limitMs, 'PostgreSQL and RabbitMQ');
      note(outcome, databaseError);
      return outcome;
    } catch (error) {
      note('refused', error);
      throw new Refusal('unavailable', 'The delivery could not be stored. Send it again later.');
    }
  }

  return {
    // The usual way through takes one timer and few promises, since every delivery pays for them.
    accept: (delivery) =>
      new Promise((resolve) => {
        const extraMs = (delivery.body.length / MIB) * EXTRA_MS_PER_MIB;
        const limitMs =
          (last === 'refused' ? FAIL_FAST_MS : answerWithinMs * ANSWER_MARGIN) + extraMs;
        const endsAtMs = Date.now() + limitMs;
        const { committed, withdraw } = commit(delivery);
        let fellBack = false;
        function fallBackToBroker(): void {
          if (fellBack) return;
          fellBack = true;
          clearTimeout(fallbackTimer);
          resolve(storeOrPublish(delivery, committed, endsAtMs - Date.now()).finally(withdraw));
        }
        // Whole milliseconds, since Node keeps a list of timers for each length.
        const fallbackTimer = setTimeout(
          fallBackToBroker,
          Math.round(limitMs / (last === 'stored' ? 3 : 30)),
        );
        committed.then(() => {
          if (fellBack) return;
          clearTimeout(fallbackTimer);
          note('stored');
          resolve('stored');
        }, fallBackToBroker);
      }),

    isReady() {
      const places = [() => checkDeliveriesWritable(db), () => publisher.check()];
      // Anyone may ask, so those who ask together share one probe, and take one connection.
      return (readiness ??= withDeadline(
        firstSuccess<unknown>(places, READY_MS / 4),
        READY_MS,
        'they',
      )
        .then(
          () => true,
          () => false,
        )
        .finally(() => (readiness = undefined)));
    },

    close: () => db.close(),
  };
}
