import { connect } from 'amqplib';
import { withDeadline } from '../deadline.js';
import { brokerError } from './connection.js';

/** Logs in to the virtual host and gives the broker's version. Unlike a link, it declares no queue. */
export async function tryLogin(url: string, timeoutMs: number): Promise<string> {
  const socket = new AbortController();
  const options = { noDelay: true, signal: socket.signal };
  async function visit(): Promise<string> {
    const model = await connect(url, options);
    model.on('error', () => undefined);
    await model.close();
    return model.connection.serverProperties.version;
  }
  try {
    return await withDeadline(visit(), timeoutMs, 'it');
  } catch (error) {
    throw brokerError(url, error);
  } finally {
    socket.abort();
  }
}
