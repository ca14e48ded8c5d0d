import type { Channel, ChannelModel } from 'amqplib';
import { errorCode } from '../errors.js';
import { isOlder } from '../text/version.js';

export const QUEUES = [
  'github',
  'github-database',
  'github-hooks',
  'github-forbidden',
  'issue-jobs',
] as const;
export type QueueName = (typeof QUEUES)[number];

/** Takes the place of `github-database` on a broker that is, or has been, RabbitMQ 3. */
export const REPLACEMENT_QUEUE = 'github-database-v2';

const quorumQueue = (deliveryLimit: number) => ({
  durable: true,
  arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': deliveryLimit },
});

// Each outage that closes a consumer counts as a delivery, and RabbitMQ 4's default limit of 20 would
// then drop the message. No consumer requeues a message for what it holds, so none can loop for ever.
//
// RabbitMQ 3 takes -1 literally, and drops a message at its first requeue. The argument has to stay,
// since the queues exist with it, and declaring them otherwise is refused. A sweep makes up for a lost
// list of ids, so only the queue of whole deliveries needs a replacement.
const UNLIMITED = quorumQueue(-1);
// Means the same to every version, so the queue can be declared again after the broker's upgrade.
const MAX_DELIVERY_LIMIT = quorumQueue(2 ** 31 - 1);

/** Asked only once, since the broker logs an error for each check of a queue that it lacks. */
const lackingReplacement = new Set<string>();

/** Declares every queue, and returns whether `github-database` is replaced on this broker. */
export async function declareQueues(
  url: string,
  connection: ChannelModel,
  channel: Channel,
): Promise<boolean> {
  for (const queue of QUEUES) await channel.assertQueue(queue, UNLIMITED);

  if (isOlder(connection.connection.serverProperties.version, '4') !== false) {
    lackingReplacement.delete(url);
    await channel.assertQueue(REPLACEMENT_QUEUE, MAX_DELIVERY_LIMIT);
    return true;
  }
  // After an upgrade it may still hold deliveries, and other nodes of the cluster may still run 3.
  if (!lackingReplacement.has(url) && (await hasReplacement(connection))) return true;
  lackingReplacement.add(url);
  return false;
}

async function hasReplacement(connection: ChannelModel): Promise<boolean> {
  // A channel of its own, which the broker closes if the answer is no.
  const channel = await connection.createChannel();
  channel.on('error', () => undefined);
  try {
    await channel.checkQueue(REPLACEMENT_QUEUE);
  } catch (error) {
    // A user who may not see the queue has not declared it either.
    if (errorCode(error) === '404' || errorCode(error) === '403') return false;
    throw error;
  }
  await channel.close();
  return true;
}
