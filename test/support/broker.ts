import { connect } from 'amqplib';
import { startRabbitmq3 } from './global-setup.js';
import { onFinished } from './services.js';

/** For `createVhost` and `createSystem`. Start it in `beforeAll`, as it takes seconds. */
export async function startOlderBroker() {
  const broker = await startRabbitmq3();
  onFinished(broker.stop);
  return broker;
}

/** Does something on a channel of the test's own. */
export async function withChannel(url, work) {
  const connection = await connect(url);
  connection.on('error', () => undefined);
  try {
    const channel = await connection.createConfirmChannel();
    channel.on('error', () => undefined);
    return await work(channel);
  } finally {
    await connection.close().catch(() => undefined);
  }
}

export const queueState = (url, queue) => withChannel(url, (channel) => channel.checkQueue(queue));

export const publishRaw = (url, queue, content) =>
  withChannel(url, async (channel) => {
    channel.sendToQueue(queue, Buffer.from(content), { persistent: true });
    await channel.waitForConfirms();
  });
