import { Registry } from 'prom-client';
import { createAdminListener } from './app/admin-listener.js';
import { startMonitor } from './app/health/monitor.js';
import { featuresOf } from './core/feature.js';
import { pause } from './platform/deadline.js';
import { SECOND } from './platform/duration.js';
import { openGitHubLazily } from './platform/github/lazy.js';
import { listen } from './platform/http/listen.js';
import type { Logger } from './platform/log.js';
import { openDatabase } from './platform/postgres/database.js';
import { openPublisher } from './platform/rabbitmq/publisher.js';
import { requireServerVariables } from './platform/settings/variables.js';
import { openTemporal } from './platform/temporal/connection.js';
import { temporalOptions } from './platform/temporal/options.js';
import type { Config } from './runtime/config.js';

const REQUEST_DRAIN_MS = 3 * SECOND;
const CLIENT_CLOSE_MS = SECOND / 2;

export interface Addresses {
  webhookUrl: string;
  adminUrl: string;
  relaySocket: string | null;
}

export interface Server {
  addresses: Addresses;
  /** Finishes the open requests, and accepts no more. */
  close(): Promise<void>;
}

/** The HTTP and relay process. It needs no service to be up in order to start. */
export async function startServer(config: Config, log: Logger): Promise<Server> {
  const env = requireServerVariables(config.env);
  const temporal = openTemporal(temporalOptions(env));
  const publisher = openPublisher(env.AMQP_URL);
  const db = openDatabase(env.DATABASE_URL, log, { connections: 8 });
  // A pool of its own, so that slow lists cannot make PostgreSQL look down.
  const healthDb = openDatabase(env.DATABASE_URL, log, { connections: 3 });
  const closing = new AbortController();
  const monitor = startMonitor({ config, db: healthDb, publisher, temporal }, log, closing.signal);
  const github = openGitHubLazily(env, config.settings.github, db);
  const parts = { config, db, github, publisher, temporal, monitor, registry: new Registry(), log };
  const listeners: { close(): PromiseLike<unknown> }[] = [];
  const clients: typeof listeners = [publisher, db, healthDb, temporal];

  async function close(): Promise<void> {
    const within = (ms: number, all: typeof listeners) =>
      Promise.race([Promise.allSettled(all.map((part) => part.close())), pause(ms)]);
    closing.abort();
    await within(REQUEST_DRAIN_MS, listeners);
    await within(CLIENT_CLOSE_MS, clients);
  }

  try {
    const addresses: Addresses = { webhookUrl: '', adminUrl: '', relaySocket: null };
    for (const feature of featuresOf(config)) {
      const listener = await feature.listen?.(parts);
      if (!listener) continue;
      listeners.push(listener);
      clients.push({ close: () => listener.disconnect() });
      Object.assign(addresses, listener.addresses);
    }
    const admin = await createAdminListener(parts);
    listeners.push(admin);
    addresses.adminUrl = await listen(admin, 'ADMIN_PORT', env.ADMIN_HOST, env.ADMIN_PORT);
    log.info(addresses, 'listening');
    if (env.ADMIN_TOKEN === undefined)
      log.warn('ADMIN_TOKEN is not set, so the admin API refuses every request');
    return { addresses, close };
  } catch (error) {
    await close();
    throw error;
  }
}
