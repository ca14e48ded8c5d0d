import { openGitHub, type GitHub } from '../platform/github/client.js';
import type { Logger } from '../platform/log.js';
import { openDatabase, type Database } from '../platform/postgres/database.js';
import { openPublisher, type Publisher } from '../platform/rabbitmq/publisher.js';
import { requireVariables, type EnvironmentWith } from '../platform/settings/variables.js';
import { openTemporal, type Temporal } from '../platform/temporal/connection.js';
import { temporalOptions } from '../platform/temporal/options.js';
import type { Config } from './config.js';
import { trackFailures, type Failures } from './health/failures.js';

/** What a worker process has open, for every worker to share. */
export interface Services {
  config: Config & { env: EnvironmentWith<'DATABASE_URL' | 'AMQP_URL'> };
  db: Database;
  publisher: Publisher;
  /** Null without credentials. A step that needs GitHub then reports that it was skipped. */
  github: GitHub | null;
  /** Opened on first use. */
  temporal: () => Temporal;
  failures: Failures;
  log: Logger;
  close(): Promise<void>;
}

export function openServices(config: Config, log: Logger): Services {
  const env = requireVariables(config.env, 'DATABASE_URL', 'AMQP_URL');
  const db = openDatabase(env.DATABASE_URL, log);
  const github = openGitHub(env, config.settings.github, db);
  const publisher = openPublisher(env.AMQP_URL);
  let temporal: Temporal | undefined;
  return {
    config: { ...config, env },
    db,
    publisher,
    github,
    temporal: () => (temporal ??= openTemporal(temporalOptions(env))),
    failures: trackFailures(log),
    log,
    async close() {
      await Promise.all([publisher.close(), db.close(), temporal?.close()]);
    },
  };
}
