import { connect, type ChannelModel } from 'amqplib';
import { withDeadline } from '../deadline.js';
import { SECOND } from '../duration.js';
import { ClassedError, errorCode } from '../errors.js';
import { declareQueues, REPLACEMENT_QUEUE, type QueueName } from './queues.js';

const CONNECT_TIMEOUT_MS = 5 * SECOND;
const CLOSE_TIMEOUT_MS = SECOND / 2;
const HEARTBEAT_SECONDS = '10';

/** One connection with one channel, on which every queue exists. */
export type BrokerConnection = Awaited<ReturnType<typeof setUpChannel>>;

/** A broker's address without its credentials, fit for logs. */
export function brokerName(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname}`;
}

/** Connects and runs `setUp` under one deadline. If either fails, the socket is destroyed. */
async function withConnection<T>(
  url: string,
  timeoutMs: number,
  setUp: (model: ChannelModel, socket: AbortController) => Promise<T>,
): Promise<T> {
  const target = new URL(url);
  if (!target.searchParams.has('heartbeat'))
    target.searchParams.set('heartbeat', HEARTBEAT_SECONDS);
  const socket = new AbortController();
  // amqplib hands its options to the socket, and the signal is the only way to drop a hung one.
  const options = { noDelay: true, signal: socket.signal };
  try {
    const ready = connect(target.href, options).then((model) => setUp(model, socket));
    return await withDeadline(ready, timeoutMs, 'it');
  } catch (error) {
    socket.abort();
    throw brokerError(url, error);
  }
}

/** Logs in to the virtual host and gives the broker's version. It declares no queue. */
export function tryLogin(url: string, timeoutMs: number): Promise<string> {
  return withConnection(url, timeoutMs, async (model, socket) => {
    await model.on('error', () => undefined).close();
    socket.abort();
    return model.connection.serverProperties.version;
  });
}

export function openBrokerConnection(url: string): Promise<BrokerConnection> {
  return withConnection(url, CONNECT_TIMEOUT_MS, (...opened) => setUpChannel(url, ...opened));
}

async function setUpChannel(url: string, model: ChannelModel, socket: AbortController) {
  let markLost: (cause?: unknown) => void = () => undefined;
  const lost = new Promise<Error>((resolve) => {
    markLost = (cause = new Error('the connection closed')) => resolve(brokerError(url, cause));
  });
  let blocked = false;
  model.on('error', markLost).on('close', markLost);
  model.on('blocked', () => (blocked = true)).on('unblocked', () => (blocked = false));

  const channel = await model.createConfirmChannel();
  channel.on('error', markLost).on('close', markLost);
  const hasReplacement = await declareQueues(url, model, channel);

  const closeCleanly = async () => {
    // The channel goes first: its close waits behind the acknowledgements that were sent on it.
    await channel.close().catch(() => undefined);
    await model.close();
  };
  return {
    channel,
    /** Whether `github-database` is unsafe here, or once was, so that another queue does its job. */
    hasReplacement,
    /** The name under which this broker has the queue to publish to and to consume. */
    nameOf: (queue: QueueName) =>
      queue === 'github-database' && hasReplacement ? REPLACEMENT_QUEUE : queue,
    /** Resolves, with the reason, when the connection can no longer be used. */
    lost,
    /** Whether the broker has stopped reading from publishers, for lack of memory or disk. */
    isBlocked: () => blocked,
    /** Closes cleanly if the broker answers promptly, and destroys the socket either way. */
    async close() {
      await withDeadline(closeCleanly(), CLOSE_TIMEOUT_MS, 'it').catch(() => undefined);
      socket.abort();
    },
  };
}

/** A refusal needs a person. Anything else from a broker is an outage. */
export function brokerError(url: string, cause: unknown): Error {
  const name = `RabbitMQ at ${brokerName(url)}`;
  const code = errorCode(cause) ?? handshakeCode(cause);
  if (code === '403' || code === '530') {
    return new Error(`${name} refused the login, the vhost or a permission`, { cause });
  }
  if (code === '406' || code?.includes('CERT')) return new Error(name, { cause });
  return new ClassedError('network', name, { cause });
}

/** During the handshake amqplib keeps the broker's reply code nowhere but in its message. */
function handshakeCode(error: unknown): string | undefined {
  const message = error instanceof Error ? error.message : '';
  if (message.startsWith('Expected ConnectionOpenOk')) return '530';
  return /^Handshake terminated by server: (\d+)/.exec(message)?.[1];
}
