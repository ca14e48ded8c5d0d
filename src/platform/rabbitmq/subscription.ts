import type { Message } from 'amqplib';
import { pause, whenAborted, withDeadline } from '../deadline.js';
import { joinErrors } from '../hedge.js';
import type { Logger } from '../log.js';
import { brokerError, openBrokerConnection, type BrokerConnection } from './connection.js';
import type { QueueName } from './queues.js';

const START_TIMEOUT_MS = 5000;
const CANCEL_TIMEOUT_MS = 300;

export interface Received {
  content: Buffer;
  /** Does nothing if the connection is gone. The broker then delivers the message again. */
  acknowledge(): void;
}

export interface SubscriptionOptions {
  queue: QueueName;
  prefetch: number;
  reconnectDelayMs: number;
  log: Logger;
  onMessage(message: Received): void;
  /** Called when `state` has changed. */
  onChange(): void;
}

export type SubscriptionState =
  | { kind: 'connecting' | 'consuming' }
  /** No broker is connected, and each has been tried twice. */
  | { kind: 'failed'; error: Error };

interface Broker {
  url: string;
  consumer?: { connection: BrokerConnection; tag: string };
  failedConnects: number;
  error?: unknown;
}

/** Consumes a queue on all brokers at once, and keeps trying those that are away. */
export function subscribe(urls: readonly string[], options: SubscriptionOptions) {
  const { queue, log } = options;
  const brokers = urls.map((url): Broker => ({ url, failedConnects: 0 }));
  const ending = new AbortController();
  const isEnding = () => ending.signal.aborted;
  const ended = whenAborted(ending.signal);

  /** Resolves when the consumer is lost, or the subscription ends. */
  async function consume(broker: Broker) {
    const connection = await openBrokerConnection(broker.url);
    if (isEnding()) return connection.close();
    try {
      const tag = await withDeadline(startConsumer(connection, options), START_TIMEOUT_MS, 'it');
      Object.assign(broker, { consumer: { connection, tag }, failedConnects: 0 });
    } catch (error) {
      await connection.close();
      throw brokerError(broker.url, error);
    }
    options.onChange();
    const err = await Promise.race([connection.lost, ended]);
    if (!err || isEnding()) return;
    log.warn({ err, queue }, 'a consumer was lost, and connects again');
    delete broker.consumer;
    await connection.close();
  }

  async function keepConsuming(broker: Broker) {
    while (!isEnding()) {
      await consume(broker).catch(async (err: unknown) => {
        broker.error = err;
        if (++broker.failedConnects === 1) log.warn({ err, queue }, 'a broker did not connect');
        options.onChange();
        await pause(options.reconnectDelayMs, ending.signal);
      });
    }
    // A connect that was under way when the subscription closed has nobody else to close it.
    if (closed) await broker.consumer?.connection.close();
  }

  let closed = false;
  for (const broker of brokers) void keepConsuming(broker);
  const consumers = () => brokers.flatMap(({ consumer }) => consumer ?? []);

  return {
    state(): SubscriptionState {
      if (consumers().length > 0) return { kind: 'consuming' };
      if (brokers.some(({ failedConnects }) => failedConnects < 2)) return { kind: 'connecting' };
      return { kind: 'failed', error: joinErrors(brokers.map(({ error }) => error)) };
    },
    /** Asks the brokers for no more messages. Those received can still be acknowledged. */
    async cancel() {
      ending.abort();
      await Promise.allSettled(
        consumers().map(async ({ connection, tag }) =>
          withDeadline(connection.channel.cancel(tag), CANCEL_TIMEOUT_MS, 'RabbitMQ'),
        ),
      );
    },
    async close() {
      closed = true;
      ending.abort();
      await Promise.all(consumers().map(({ connection }) => connection.close()));
    },
  };
}

async function startConsumer(
  connection: BrokerConnection,
  options: SubscriptionOptions,
): Promise<string> {
  const { channel } = connection;
  const received = (message: Message): Received => ({
    content: message.content,
    acknowledge() {
      try {
        channel.ack(message);
      } catch {
        // The channel has closed, which `connection.lost` reports.
      }
    },
  });
  await channel.prefetch(options.prefetch);
  const { consumerTag } = await channel.consume(connection.nameOf(options.queue), (message) => {
    // Null means that the queue was deleted. The next connection declares it again.
    if (message === null) void connection.close();
    else options.onMessage(received(message));
  });
  return consumerTag;
}
