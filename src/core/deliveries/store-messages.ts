import { createHash } from 'node:crypto';
import { decodeDelivery } from './messages.js';
import { MAX_BODY_BYTES, type Delivery } from './rules/delivery.js';
import { storeBatch } from './store-batch.js';
import { insertDeadDelivery } from './store/deliveries.js';
import type { Logger } from '../../platform/log.js';
import type { Services } from '../../runtime/services.js';

/** Returns how many deliveries the messages held, repeats included. */
export async function storeMessages(
  { db, publisher }: Services,
  log: Logger,
  messages: Buffer[],
): Promise<number> {
  let batch: Delivery[] = [];
  const flush = async () => {
    if (batch.length > 0) await storeBatch(db, publisher, log, batch);
    batch = [];
  };

  for (const message of messages) {
    const delivery = await decodeDelivery(message).catch(() => undefined);
    if (delivery) {
      batch.push(delivery);
      // A small message can unpack to a large body, so the batch is bounded after unpacking.
      if (batch.reduce((sum, { body }) => sum + body.length, 0) >= MAX_BODY_BYTES) await flush();
    } else {
      const dead = unreadable(message);
      await insertDeadDelivery(
        db,
        dead,
        'The message on github-database is not one that the intake wrote.',
      );
      log.warn({ delivery_id: dead.id }, 'an unreadable message was stored as a dead delivery');
    }
  }
  await flush();
  return messages.length;
}

/** Kept whole, under an id that is the same if the broker delivers it again. */
function unreadable(message: Buffer): Delivery {
  return {
    id: `unreadable-${createHash('sha256').update(message).digest('hex').slice(0, 32)}`,
    event: 'unknown',
    source: 'webhook',
    encoding: 'json',
    headers: {},
    receivedAt: new Date(),
    body: message,
  };
}
