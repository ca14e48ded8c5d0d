import { pause, whenAborted } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { firstSuccess } from '../../../platform/hedge.js';
import {
  brokerName,
  openBrokerConnection,
  type BrokerConnection,
} from '../../../platform/rabbitmq/connection.js';
import { REPLACEMENT_QUEUE } from '../../../platform/rabbitmq/queues.js';
import type { Services } from '../../../runtime/services.js';
import { storeMessages } from './store-messages.js';

const RETRY_MS = SECOND / 2;
/** Shorter than the time that a process has to shut down. */
const SHUTDOWN_WAIT_MS = 3 * SECOND;

/**
 * Moves what earlier releases put on `github-database` to its replacement, on the brokers that have
 * one. RabbitMQ 3 drops whatever it has handed out from there and gets back, be it by a closed
 * channel or a lost connection. So this runs outside any window or step, prefetches nothing, and
 * gives nothing back. Its weakness is the one message in hand, or on the wire, at a crash.
 */
export async function drainReplacedQueue(services: Services, signal: AbortSignal): Promise<void> {
  const { config, log } = services;

  async function keepDraining(url: string): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      let connection: BrokerConnection | undefined;
      try {
        connection = await openBrokerConnection(url);
        await drainUntilLost(connection, services, signal, () => (failures = 0));
      } catch (err) {
        if (++failures === 1 && connection)
          log.warn({ err, broker: brokerName(url) }, 'github-database cannot be drained for now');
      }
      await connection?.close();
      await pause(config.settings.queues.reconnectDelay, signal);
    }
  }
  await Promise.all(config.env.AMQP_URL.map(keepDraining));
}

async function drainUntilLost(
  connection: BrokerConnection,
  services: Services,
  signal: AbortSignal,
  onDrained: () => void,
): Promise<void> {
  const over = new AbortController();
  const end = () => over.abort();
  void connection.lost.then(end);
  signal.addEventListener('abort', end);
  try {
    // The connection stays open all the same: only after its loss can there be another broker at the address.
    if (!connection.hasReplacement && !signal.aborted) await whenAborted(over.signal);
    while (!signal.aborted && !over.signal.aborted) {
      const moved = await moveWaiting(connection, services, signal);
      onDrained();
      if (moved > 0) services.log.info({ moved }, 'deliveries were moved off github-database');
      else await pause(services.config.settings.queues.sweepInterval, over.signal);
    }
  } finally {
    signal.removeEventListener('abort', end);
  }
}

async function moveWaiting({ channel }: BrokerConnection, services: Services, signal: AbortSignal) {
  const { messageCount } = await channel.checkQueue('github-database');
  let moved = 0;
  for (; moved < messageCount; moved++) {
    // No message is taken unless it has somewhere to go, which must not be where it came from.
    await Promise.all([services.publisher.check(), channel.checkQueue(REPLACEMENT_QUEUE)]);
    // No deadline: hanging up on a slow answer would drop the message in it.
    const message = !signal.aborted && (await channel.get('github-database'));
    if (!message) break;
    await republishOrStore(message.content, services, signal);
    channel.ack(message);
  }
  return moved;
}

/** This may be the only copy by now, so it is kept until a broker or PostgreSQL has taken it. */
async function republishOrStore(content: Buffer, services: Services, signal: AbortSignal) {
  const { publisher, log } = services;
  const places: (() => Promise<unknown>)[] = [
    () => publisher.publish('github-database', content),
    () => storeMessages(services, log, [content]),
  ];
  let giveUpAtMs = Infinity;
  for (let attempt = 1; ; attempt++) {
    try {
      return await firstSuccess(places, RETRY_MS);
    } catch (err) {
      if (attempt === 1)
        log.error({ err }, 'a delivery is only in memory until RabbitMQ or PostgreSQL is back');
      if (signal.aborted) giveUpAtMs = Math.min(giveUpAtMs, Date.now() + SHUTDOWN_WAIT_MS);
      if (Date.now() + RETRY_MS >= giveUpAtMs) {
        log.error({ err }, "a delivery from github-database is lost, unless GitHub's log has it");
        throw err;
      }
      await pause(RETRY_MS);
    }
  }
}
