import pg from 'pg';
import { pause } from '../deadline.js';
import { SECOND } from '../duration.js';

const RECONNECT_MS = 2 * SECOND;

/**
 * Hands on a channel's notifications until the signal, on a connection of its own. Some are missed,
 * and behind a transaction pooler nearly all, so the caller must poll as well.
 */
export async function listen(
  url: string,
  channel: string,
  signal: AbortSignal,
  onNotification: (payload: string | undefined) => void,
): Promise<void> {
  while (!signal.aborted) {
    const client = new pg.Client({
      connectionString: url,
      application_name: 'hookwarden',
      connectionTimeoutMillis: 5 * SECOND,
      keepAlive: true,
    });
    client.on('notification', ({ payload }) => onNotification(payload));
    await new Promise<void>((resolve) => {
      const end = () => {
        signal.removeEventListener('abort', end);
        resolve();
      };
      signal.addEventListener('abort', end);
      client.on('error', end);
      client
        .connect()
        .then(() => client.query(`LISTEN ${pg.escapeIdentifier(channel)}`))
        // Whatever came before the LISTEN was missed.
        .then(() => onNotification(undefined), end);
    });
    client.end().catch(() => undefined);
    await pause(RECONNECT_MS, signal);
  }
}
