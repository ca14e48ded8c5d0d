import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import type { Connection } from '@temporalio/client';
import pg from 'pg';
import { inject, onTestFinished, TestRunner } from 'vitest';
import { createLogger } from '../../src/platform/log.js';
import { migrate } from '../../src/platform/postgres/migrate.js';
import { fileCleanups } from './file-cleanups.js';
import { waitFor } from './wait.js';

export { freePort } from '../../src/dev/stack/ports.js';

const services = inject('services');
type Broker = Pick<typeof services, 'amqpUrl' | 'managementUrl'>;
const MIGRATIONS = new URL('../../migrations/', import.meta.url);

/** The path of the `temporal` program. */
export const temporalCli = services.temporalCli;

/** Runs at the end of the calling test or, from `beforeAll`, of the file. The last added runs first. */
export function onFinished(cleanup: () => unknown) {
  if (TestRunner.getCurrentTest()) onTestFinished(async () => void (await cleanup()));
  else fileCleanups.push(cleanup);
}

/** The URL of a new database, with the schema unless `migrated` is false. */
export async function createDatabase({ migrated = true } = {}) {
  const name = uniqueName();
  await withPostgres(async (client) => {
    const template = migrated ? await ensureTemplate(client) : 'template0';
    await client.query(`CREATE DATABASE ${name} TEMPLATE ${template}`);
  });
  onFinished(() =>
    withPostgres((client) => client.query(`DROP DATABASE IF EXISTS ${name} WITH (FORCE)`)),
  );
  return databaseUrl(name);
}

/** The AMQP URL of a new, empty virtual host. */
export async function createVhost(broker: Broker = services) {
  const name = uniqueName();
  // The user who makes a virtual host is given every permission on it.
  await manageBroker('PUT', `vhosts/${name}`, undefined, broker);
  onFinished(() => manageBroker('DELETE', `vhosts/${name}`, undefined, broker));
  return `${broker.amqpUrl}/${name}`;
}

/** A new Temporal namespace, ready for use. It is left behind, since deleting one is slow. */
export async function createNamespace() {
  const namespace = uniqueName();
  await withTemporal(async ({ workflowService }) => {
    await workflowService.registerNamespace({
      namespace,
      workflowExecutionRetentionPeriod: { seconds: 86_400 as never },
    });
    // Goes through the servers' namespace caches, which registering does not fill.
    await waitFor(() =>
      workflowService.describeTaskQueue({ namespace, taskQueue: { name: 'ready' } }),
    );
  });
  return { address: services.temporalAddress, namespace };
}

/** Calls the test broker's management API, at a path under `/api/`, and returns its JSON. */
export async function manageBroker(
  method: string,
  path: string,
  body?: unknown,
  broker: Broker = services,
) {
  const { username, password } = new URL(broker.amqpUrl);
  const response = await fetch(`${broker.managementUrl}/api/${path}`, {
    method,
    headers: {
      authorization: `Basic ${btoa(`${username}:${password}`)}`,
      'content-type': 'application/json',
    },
    body: body === undefined ? undefined : JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok && !(method === 'DELETE' && response.status === 404)) {
    throw new Error(`RabbitMQ answered ${method} ${path} with ${response.status}: ${text}`);
  }
  return text === '' ? undefined : JSON.parse(text);
}

function uniqueName() {
  return `test_${randomUUID().replaceAll('-', '')}`;
}

function databaseUrl(name: string) {
  return new URL(name, services.postgresUrl).href;
}

/** Migrates once for each state of `migrations/`, however many test processes ask. */
async function ensureTemplate(client: pg.Client) {
  const hash = createHash('sha256');
  for (const file of readdirSync(MIGRATIONS).sort()) {
    if (file.endsWith('.sql')) hash.update(file).update(readFileSync(new URL(file, MIGRATIONS)));
  }
  const template = `template_${hash.digest('hex').slice(0, 16)}`;

  await client.query('SELECT pg_advisory_lock(hashtext($1))', [template]);
  const found = await client.query('SELECT FROM pg_database WHERE datname = $1', [template]);
  if (found.rowCount === 0) {
    // Named last, so that a migration that fails leaves no half-made template.
    const draft = `${template}_draft`;
    await client.query(`DROP DATABASE IF EXISTS ${draft} WITH (FORCE)`);
    await client.query(`CREATE DATABASE ${draft}`);
    await migrate(databaseUrl(draft), createLogger('silent'));
    await client.query(`ALTER DATABASE ${draft} RENAME TO ${template}`);
  }
  await client.query('SELECT pg_advisory_unlock(hashtext($1))', [template]);
  return template;
}

async function withPostgres<T>(work: (client: pg.Client) => Promise<T>) {
  const client = new pg.Client(services.postgresUrl);
  await client.connect();
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

async function withTemporal<T>(work: (connection: Connection) => Promise<T>) {
  // It takes half a second to load, which most test files are spared.
  const { Connection } = await import('@temporalio/client');
  const connection = await Connection.connect({ address: services.temporalAddress });
  try {
    return await work(connection);
  } finally {
    await connection.close();
  }
}
