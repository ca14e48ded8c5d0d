import type { Logger } from '../../platform/log.js';
import type { Publisher } from '../../platform/rabbitmq/publisher.js';
import type { QueueName } from '../../platform/rabbitmq/queues.js';
import { encodeIds } from './messages.js';

/**
 * After a message, further ids are gathered for a time that grows with the ids in it. Most of what a
 * consumer spends, it spends per batch and not per row, so waiting pays only under load.
 */
const GATHER_MS_PER_ID = 4;
const MAX_GATHER_MS = 80;

/** The ids that wait, for each queue that is gathering. */
const gathering = new WeakMap<Publisher, Map<QueueName, string[]>>();

/**
 * Tells a queue's consumer of rows that are committed. Nothing waits for it: if the message is lost,
 * the consumer's sweep finds the rows.
 */
export function announce(publisher: Publisher, queue: QueueName, ids: string[], log: Logger): void {
  if (ids.length === 0) return;
  const queues = gathering.get(publisher) ?? new Map<QueueName, string[]>();
  gathering.set(publisher, queues);
  if (queues.get(queue)?.push(...ids) !== undefined) return;

  const next: string[] = [];
  queues.set(queue, next);
  setTimeout(
    () => {
      queues.delete(queue);
      announce(publisher, queue, next, log);
    },
    Math.min(MAX_GATHER_MS, ids.length * GATHER_MS_PER_ID),
  ).unref();
  publisher.publish(queue, encodeIds(ids)).catch((err: unknown) => {
    log.debug({ err, queue, rows: ids.length }, 'rows were not announced, and wait for the sweep');
  });
}
