import { withDeadline } from '../deadline.js';
import { SECOND } from '../duration.js';
import { ClassedError } from '../errors.js';
import { firstSuccess } from '../hedge.js';
import {
  brokerError,
  brokerName,
  openBrokerConnection,
  type BrokerConnection,
} from './connection.js';
import type { QueueName } from './queues.js';

/** RabbitMQ's default. A larger message would close the channel under every other publish. */
const MAX_MESSAGE_BYTES = 16 * 1024 * 1024;

const FAILOVER_MS = SECOND / 2;
const STALLED_MS = 3 * SECOND;
const GIVE_UP_MS = 10 * SECOND;

export interface Publisher {
  /** Resolves once a broker has confirmed that the message is in the queue and on disk. */
  publish(queue: QueueName, content: Buffer): Promise<void>;
  /** Resolves if a broker would take a message now. */
  check(): Promise<void>;
  /** The messages that wait in a queue, on all brokers that answer. */
  depth(queue: QueueName): Promise<number>;
  close(): Promise<void>;
}

/** Tries the broker that answered last, and the next one too if that fails or is slow. */
export function openPublisher(urls: readonly string[]): Publisher {
  let brokers = urls.map(brokerPublisher);
  const onAny = async (action: (broker: Publisher) => Promise<void>) => {
    const winner = await firstSuccess(
      brokers.map((broker) => () => action(broker).then(() => broker)),
      FAILOVER_MS,
    );
    if (winner !== brokers[0]) brokers = [winner, ...brokers.filter((other) => other !== winner)];
  };
  return {
    async publish(queue, content) {
      if (content.length > MAX_MESSAGE_BYTES) {
        throw new RangeError("the message is over RabbitMQ's limit of 16 MiB");
      }
      await onAny((broker) => broker.publish(queue, content));
    },
    check: () => onAny((broker) => broker.check()),
    async depth(queue) {
      const requests = brokers.map((broker) =>
        withDeadline(broker.depth(queue), STALLED_MS, 'RabbitMQ'),
      );
      const depths = await Promise.all(requests.map((depth) => depth.catch(() => 0)));
      // Throws if none has answered.
      await Promise.any(requests);
      return depths.reduce((sum, depth) => sum + depth);
    },
    async close() {
      await Promise.all(brokers.map((broker) => broker.close()));
    },
  };
}

function brokerPublisher(url: string): Publisher {
  let current: Promise<BrokerConnection> | undefined;
  let closed = false;
  // Oldest first, since a Set keeps its order.
  const inFlight = new Set<{ since: number }>();

  function connection(): Promise<BrokerConnection> {
    if (closed) return Promise.reject(new Error('The publisher is closed.'));
    if (current) return current;
    const opening = openBrokerConnection(url);
    const forget = () => {
      if (current === opening) current = undefined;
    };
    opening.then(async (opened) => {
      // A return comes before its confirm, and means that the queue was deleted. The next connection
      // declares it again.
      opened.channel.once('return', forget).once('return', () => void opened.close());
      await opened.lost;
      forget();
      await opened.close();
    }, forget);
    return (current = opening);
  }

  /** Refuses at once while the broker is stuck, so that messages do not pile up in memory. */
  async function withConnection<T>(action: (opened: BrokerConnection) => Promise<T>): Promise<T> {
    const [oldest] = inFlight;
    if (oldest && Date.now() - oldest.since > STALLED_MS) {
      throw new ClassedError('network', `RabbitMQ at ${brokerName(url)} has stopped answering`);
    }
    const request = { since: Date.now() };
    inFlight.add(request);
    let timer: NodeJS.Timeout | undefined;
    try {
      const opened = await connection();
      if (opened.isBlocked()) {
        throw new ClassedError(
          'service',
          `RabbitMQ at ${brokerName(url)} is short of memory or disk`,
        );
      }
      timer = setTimeout(() => void opened.close(), GIVE_UP_MS);
      return await action(opened).catch((error: unknown) => {
        throw brokerError(url, error);
      });
    } finally {
      clearTimeout(timer);
      inFlight.delete(request);
    }
  }

  async function publish(queue: QueueName, content: Buffer, mayRepeat = true): Promise<void> {
    const used = connection();
    await withConnection(
      (opened) =>
        new Promise<void>((resolve, reject) => {
          const options = { persistent: true, mandatory: true };
          opened.channel.sendToQueue(opened.nameOf(queue), content, options, (error) => {
            if (error) reject(error as Error);
            else if (current !== used) reject(new Error(`the queue ${queue} is gone`));
            else resolve();
          });
        }),
    ).catch(async (error: unknown) => {
      // A connection that died while idle, or a deleted queue, is fixed by one new connection.
      const opened = await used.then(Boolean, () => false);
      if (!mayRepeat || !opened || current === used) throw error;
      await publish(queue, content, false);
    });
  }

  const depth = (queue: QueueName) =>
    withConnection(async (opened) => {
      let waiting = 0;
      // A queue that has been replaced counts too, until it is drained.
      for (const name of new Set([queue, opened.nameOf(queue)]))
        waiting += (await opened.channel.checkQueue(name)).messageCount;
      return waiting;
    });

  return {
    publish,
    check: () => depth('github-database').then(() => undefined),
    depth,
    async close() {
      closed = true;
      await current?.then(
        (opened) => opened.close(),
        () => undefined,
      );
    },
  };
}
