import { createSecretKey } from 'node:crypto';
import { createAdminListener } from './app/admin-listener.js';
import { startMonitor } from './app/health/monitor.js';
import { createAddressCheck } from './features/intake/address-check.js';
import { createBodyBudget } from './features/intake/body-budget.js';
import { openIntake } from './features/intake/intake.js';
import { createMetrics } from './features/intake/metrics.js';
import { createPublicListener } from './features/intake/public-listener.js';
import { startRelay } from './features/intake/relay/relay.js';
import { pause } from './platform/deadline.js';
import { SECOND } from './platform/duration.js';
import { openGitHubLazily } from './platform/github/lazy.js';
import { listen } from './platform/http/listen.js';
import { WEBHOOK_PATH } from './platform/http/local-url.js';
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
  const limits = config.settings.intake;
  const temporal = openTemporal(temporalOptions(env));
  const publisher = openPublisher(env.AMQP_URL);
  const intake = openIntake(env.DATABASE_URL, publisher, limits.answerWithin, log);
  const db = openDatabase(env.DATABASE_URL, log, { connections: 8 });
  // A pool of its own, so that slow lists cannot make PostgreSQL look down.
  const healthDb = openDatabase(env.DATABASE_URL, log, { connections: 3 });
  const closing = new AbortController();
  const monitor = startMonitor({ config, db: healthDb, publisher, temporal }, log, closing.signal);
  const budget = createBodyBudget(limits);
  const metrics = createMetrics();
  const listeners: { close(): PromiseLike<unknown> }[] = [];

  async function close(): Promise<void> {
    const within = (ms: number, parts: typeof listeners) =>
      Promise.race([Promise.allSettled(parts.map((part) => part.close())), pause(ms)]);
    closing.abort();
    await within(REQUEST_DRAIN_MS, listeners);
    await within(CLIENT_CLOSE_MS, [intake, publisher, db, healthDb, temporal]);
  }

  try {
    const secrets = [env.GITHUB_WEBHOOK_SECRET, env.GITHUB_WEBHOOK_SECRET_PREVIOUS ?? []]
      .flat()
      .map((secret) => createSecretKey(secret, 'utf8'));
    const open = createPublicListener({
      intake,
      budget,
      metrics,
      log,
      secrets,
      addressCheck: createAddressCheck(db, config.settings.addressCheck),
      bodyTimeoutMs: limits.bodyTimeout,
    });
    const admin = await createAdminListener({
      config,
      db,
      github: openGitHubLazily(env, config.settings.github, db),
      publisher,
      temporal,
      metrics,
      monitor,
      log,
    });
    listeners.push(open, admin);
    if (env.RELAY_SOCKET !== undefined) {
      const relay = {
        path: env.RELAY_SOCKET,
        lineTimeoutMs: limits.bodyTimeout,
        maxValues: limits.maxBodyValues,
        count: metrics.countDelivery,
      };
      listeners.push(await startRelay({ ...relay, intake, budget, log }));
    }
    const addresses = {
      webhookUrl: (await listen(open, 'PORT', env.HOST, env.PORT)) + WEBHOOK_PATH,
      adminUrl: await listen(admin, 'ADMIN_PORT', env.ADMIN_HOST, env.ADMIN_PORT),
      relaySocket: env.RELAY_SOCKET ?? null,
    };
    log.info(addresses, 'listening');
    if (env.ADMIN_TOKEN === undefined)
      log.warn('ADMIN_TOKEN is not set, so the admin API refuses every request');
    return { addresses, close };
  } catch (error) {
    await close();
    throw error;
  }
}
