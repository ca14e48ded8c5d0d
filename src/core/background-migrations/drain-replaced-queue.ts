import { pause } from '../../platform/deadline.js';
import { DAY, SECOND } from '../../platform/duration.js';
import { firstSuccess } from '../../platform/hedge.js';
import {
  brokerName,
  openBrokerConnection,
  type BrokerConnection,
} from '../../platform/rabbitmq/connection.js';
import { REPLACEMENT_QUEUE } from '../../platform/rabbitmq/queues.js';
import type { Services } from '../../runtime/services.js';
import { storeMessages } from '../deliveries/store-messages.js';

const RETRY_MS = SECOND / 2;
/** Shorter than the time that a process has to shut down. */
const SHUTDOWN_WAIT_MS = 3 * SECOND;
/** A server of 0.1.0 may outlive the upgrade, and nothing shows that the last one has stopped. */
const WATCH_MS = DAY;

/**
 * Moves what 0.1.0 put on `github-database` to its replacement, on the brokers that have one. It
 * resolves once each has been found empty a day after the upgrade, or after the signal.
 *
 * RabbitMQ 3 drops whatever it has handed out from there and gets back, be it by a closed channel or
 * a lost connection. So this runs outside any window or step, prefetches nothing, and gives nothing
 * back. Its weakness is the one message in hand, or on the wire, at a crash.
 */
export async function drainReplacedQueue(
  services: Services,
  signal: AbortSignal,
  sinceUpgradeMs: number,
): Promise<void> {
  const { config, log } = services;
  const { reconnectDelay, sweepInterval } = config.settings.queues;
  const watchUntilMs = Date.now() - sinceUpgradeMs + WATCH_MS;

  async function watch(connection: BrokerConnection, onDrained: () => void): Promise<void> {
    while (!signal.aborted) {
      const moved = await moveWaiting(connection, services, signal);
      onDrained();
      if (moved > 0) log.info({ moved }, 'deliveries were moved off github-database');
      else if (Date.now() >= watchUntilMs) return;
      else await pause(sweepInterval, signal);
    }
  }

  async function drain(url: string): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      let connection: BrokerConnection | undefined;
      try {
        connection = await openBrokerConnection(url);
        if (connection.hasReplacement) await watch(connection, () => (failures = 0));
        return;
      } catch (err) {
        if (++failures === 1 && connection)
          log.warn({ err, broker: brokerName(url) }, 'github-database cannot be drained for now');
      } finally {
        await connection?.close();
      }
      await pause(reconnectDelay, signal);
    }
  }
  await Promise.all(config.env.AMQP_URL.map(drain));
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
