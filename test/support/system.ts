import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { createLoops } from '../../src/app/client/loops.js';
import { workers } from '../../src/app/workers.js';
import { sign } from '../../src/core/deliveries/rules/signature.js';
import { createLogger } from '../../src/platform/log.js';
import { openDatabase } from '../../src/platform/postgres/database.js';
import { openTemporal } from '../../src/platform/temporal/connection.js';
import { runInside } from './inside.js';
import { createFolder, startCli, startProgram } from './process.js';
import { startProxy } from './proxy.js';
import {
  createDatabase,
  createNamespace,
  createVhost,
  onFinished,
  temporalCli,
} from './services.js';
import { waitFor } from './wait.js';

export const SECRET = 'a webhook secret';
export const TOKEN = 'an-admin-token';

/**
 * One Hookwarden as its user has it: a folder, settings, and a database, a virtual host and a
 * namespace of its own. `loops` names the workers that are enabled. With `proxied`, the product
 * reaches each service through `proxies`, while the test's own clients go straight to it.
 */
export async function createSystem({
  settings = {},
  loops = ['service', 'database-service'],
  env = {},
  migrated = true,
  proxied = false,
  broker = undefined,
} = {}) {
  const [databaseUrl, amqpUrl, { address, namespace }] = await Promise.all([
    createDatabase({ migrated }),
    createVhost(broker),
    createNamespace(),
  ]);
  const proxies = proxied && {
    postgres: await startProxy(databaseUrl),
    rabbitmq: await startProxy(amqpUrl),
    temporal: await startProxy(address),
  };
  const folder = createFolder();
  const variables = {
    DATABASE_URL: proxies ? proxies.postgres.url : databaseUrl,
    AMQP_URL: proxies ? proxies.rabbitmq.url : amqpUrl,
    TEMPORAL_ADDRESS: proxies ? proxies.temporal.address : address,
    TEMPORAL_NAMESPACE: namespace,
    GITHUB_WEBHOOK_SECRET: SECRET,
    ADMIN_TOKEN: TOKEN,
    HOST: '127.0.0.1',
    PORT: '0',
    ADMIN_PORT: '0',
    ...env,
  };
  const db = openDatabase(databaseUrl, createLogger('silent'));
  const temporal = openTemporal({ address, namespace, taskQueue: 'hookwarden' });
  onFinished(() => Promise.all([db.close(), temporal.close()]));
  const sdk = createLoops(temporal);
  const addresses = {};

  function writeSettings(next, enabled = loops) {
    const sections = workers.map(({ name }) => [
      name,
      { enabled: enabled.includes(name), ...next.workers?.[name] },
    ]);
    const text = stringify({ ...next, workers: Object.fromEntries(sections) });
    writeFileSync(join(folder, 'hookwarden.yaml'), text);
  }
  writeSettings(settings);

  const spawn = (args, overrides = {}) =>
    startCli(args, { cwd: folder, env: { ...variables, ...overrides } });

  /**
   * Starts `serve`, `server` or `worker`, and waits until it listens and, by default, has its loops.
   * It runs inside the test's process, which is much cheaper, unless the test needs one to kill.
   */
  async function start(
    command = 'serve',
    { env: overrides = {}, waitForLoops = true, ownProcess = false } = {},
  ) {
    const program = ownProcess
      ? spawn([command], overrides)
      : runInside(command, folder, { ...variables, ...overrides });
    const listening = command === 'worker' ? {} : await program.logged('listening');
    Object.assign(addresses, listening);
    if (command !== 'server' && waitForLoops) await program.logged('the loops are running');
    return { ...program, webhookUrl: listening.webhookUrl };
  }

  /** Posts as GitHub does. A header set to undefined is left out. */
  async function post(
    event,
    payload,
    { id = randomUUID(), secret = SECRET, headers = {}, url = addresses.webhookUrl } = {},
  ) {
    const raw = typeof payload === 'string' || Buffer.isBuffer(payload);
    const body = Buffer.from(raw ? payload : JSON.stringify(payload));
    const all = {
      'content-type': 'application/json',
      'x-github-event': event,
      'x-github-delivery': id,
      'x-hub-signature-256': sign(secret, body),
      ...headers,
    };
    const response = await fetch(url, {
      method: 'POST',
      body,
      headers: Object.entries(all).filter(([, value]) => value !== undefined),
    });
    return { id, status: response.status, body: await response.json() };
  }

  async function api(path, { method = 'GET', body, token = TOKEN } = {}) {
    const response = await fetch(
      addresses.adminUrl + (path.startsWith('/') ? path : `/api/v1/${path}`),
      {
        method,
        body: body && JSON.stringify(body),
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      },
    );
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      body: isJson ? JSON.parse(text) : text,
    };
  }

  const deliveryRow = async (id) =>
    (await db.query('SELECT * FROM github_deliveries WHERE id = $1', [id]))[0];
  const runs = (worker) =>
    db.query('SELECT * FROM worker_runs WHERE worker = $1 ORDER BY started_at', [worker]);

  return {
    folder,
    variables,
    databaseUrl,
    amqpUrl,
    proxies,
    addresses,
    db,
    temporal,
    sdk,
    writeSettings,
    spawn,
    start,
    startProcess: (command, options) => start(command, { ...options, ownProcess: true }),
    post,
    api,
    deliveryRow,
    runs,
    cli: (...args) => spawn(args).ended,
    temporalCli: (...args) =>
      startProgram(temporalCli, [...args, '--address', address, '--namespace', namespace], {
        cwd: folder,
      }).ended,
    /** Waits until a delivery is in this state, and returns its row. */
    delivery: (id, state = 'applied') =>
      waitFor(async () => {
        const row = await deliveryRow(id);
        return row?.state === state && row;
      }),
    /** Waits until a loop's status has these fields or passes this test, and returns it. */
    loop: (worker, match) =>
      waitFor(async () => {
        const status = await sdk.status(worker);
        const matches =
          typeof match === 'function'
            ? match(status)
            : Object.entries(match).every(([key, value]) => status[key] === value);
        if (!matches) throw new Error(JSON.stringify(status));
        return status;
      }),
  };
}
