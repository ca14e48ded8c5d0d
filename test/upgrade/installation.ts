import { createHmac, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { startEndpoint } from '../support/endpoint.js';
import { startGitHub } from '../support/github.js';
import { startOllama } from '../support/ollama.js';
import { createFolder, startProgram } from '../support/process.js';
import { query } from '../support/query.js';
import { createDatabase, createNamespace, createVhost, onFinished } from '../support/services.js';
import { createRoot, issue, startTlsServer } from '../support/tls.js';
import { waitFor } from '../support/wait.js';

const SECRET = 'a webhook secret';
const TOKEN = 'an-admin-token';

export const eventually = (check) => waitFor(check, { timeoutMs: 120_000, intervalMs: 250 });

/**
 * A user's folder, settings and services, with work for every loop. Any build can be started on it,
 * given as the folder of its checkout, and is reached only as a user would reach it.
 */
export async function createInstallation({ workers = {}, ...more } = {}) {
  const [databaseUrl, amqpUrl, { address, namespace }, github, bot, ollama, root] =
    await Promise.all([
      createDatabase({ migrated: false }),
      createVhost(),
      createNamespace(),
      startGitHub(),
      startEndpoint(),
      startOllama(),
      createRoot(),
    ]);
  const repository = github.addRepository('acme/api', { id: 100 });
  const hook = github.addHook({ repository, secret: SECRET });
  const { target } = await startTlsServer(await issue({ by: root }));
  const settings = {
    ...more,
    repositories: ['acme/api'],
    destinations: [{ name: 'bot', url: bot.url, secretEnv: 'GITHUB_WEBHOOK_SECRET' }],
    workers: {
      ...workers,
      hooks: { sources: [{ repository: 'acme/api', hookId: hook.id }], ...workers.hooks },
      certificates: {
        targets: [{ target, caFile: root.caFile }],
        jitter: '50ms',
        ...workers.certificates,
      },
    },
  };
  const folder = createFolder({ 'hookwarden.yaml': JSON.stringify(settings) });
  const variables = {
    ...github.env,
    DATABASE_URL: databaseUrl,
    AMQP_URL: amqpUrl,
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: namespace,
    OLLAMA_URL: ollama.url,
    GITHUB_WEBHOOK_SECRET: SECRET,
    ADMIN_TOKEN: TOKEN,
    HOST: '127.0.0.1',
    PORT: '0',
    ADMIN_PORT: '0',
  };
  const connection = await Connection.connect({ address });
  onFinished(() => connection.close());

  const spawn = (build, args, env = {}) =>
    startProgram(process.execPath, [join(build, 'dist/cli/main.js'), ...args], {
      cwd: folder,
      env: { ...variables, ...env },
    });

  /** Starts `serve` or `server`, and waits until it listens. */
  async function start(build, command = 'serve', env = {}) {
    const program = spawn(build, [command], env);
    const listening = () => program.logs().find((line) => line.webhookUrl);
    await eventually(() => listening() ?? program.child.exitCode !== null);
    if (!listening()) throw new Error(`${command} of ${build} ended:\n${program.output.stderr}`);
    const { webhookUrl, adminUrl } = listening();
    return {
      ...program,
      adminUrl,
      post: (event, payload) => post(webhookUrl, event, payload),
      api: (path, body, token = TOKEN) =>
        request(adminUrl + (path[0] === '/' ? path : `/api/v1/${path}`), body, token),
    };
  }

  return {
    github,
    repository,
    bot,
    databaseUrl,
    amqpUrl,
    temporal: new Client({ connection, namespace }),
    sql: (text) => query(databaseUrl, text),
    start,
    cli: (build, args, env) => spawn(build, args, env).ended,
  };
}

async function post(url, event, payload) {
  const id = randomUUID();
  const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
  const headers = {
    'content-type': 'application/json',
    'x-github-event': event,
    'x-github-delivery': id,
    'x-hub-signature-256': `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`,
  };
  const response = await fetch(url, { method: 'POST', body, headers });
  await response.arrayBuffer();
  return { id, body, status: response.status };
}

/** A GET, or with a body a POST. Anything but a 2xx throws. */
async function request(url, body, token) {
  const response = await fetch(url, {
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
}
