import type { Logger } from '../../platform/log.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Publisher } from '../../platform/rabbitmq/publisher.js';
import { announce } from './announce.js';
import { rememberBody } from './recent-bodies.js';
import type { Delivery } from './rules/delivery.js';
import { insertDeliveries } from './store/deliveries.js';
import { findUntrusted, replaceUntrusted } from './store/held.js';
import { noteRepeats } from './store/history.js';

/** Commits deliveries, each GUID once, and publishes each new id to its queue. */
export async function storeBatch(
  db: Sql,
  publisher: Publisher,
  log: Logger,
  batch: Delivery[],
): Promise<void> {
  const fresh = new Set(await insertDeliveries(db, batch));
  const pending: string[] = [];
  const held: string[] = [];
  const repeats: Delivery[] = [];
  for (const delivery of batch) {
    const isFresh = fresh.delete(delivery.id);
    if (isFresh) (delivery.heldFrom ? held : pending).push(delivery.id);
    // A trusted copy may yet replace the body of one that is held.
    if (delivery.heldFrom) continue;
    if (isFresh) rememberBody(delivery);
    else repeats.push(delivery);
  }

  if (repeats.length > 0) {
    await noteRepeats(db, repeats);
    const untrusted = await findUntrusted(
      db,
      repeats.map(({ id }) => id),
    );
    for (const delivery of repeats.filter(({ id }) => untrusted.delete(id))) {
      await replaceUntrusted(db, delivery);
      pending.push(delivery.id);
    }
  }
  announce(publisher, 'github', pending, log);
  announce(publisher, 'github-forbidden', held, log);
}
