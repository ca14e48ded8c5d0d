import { once } from 'node:events';
import { createServer } from 'node:https';
import { beforeAll, expect, test } from 'vitest';
import { startWithTls } from '../support/global-setup.js';
import { pullRequestPayload } from '../support/payloads.js';
import { query } from '../support/query.js';
import { freePort, onFinished } from '../support/services.js';
import { createSystem } from '../support/system.js';
import { createRoot, issue } from '../support/tls.js';
import { waitFor } from '../support/wait.js';

let root, services, system;
const received = [];

beforeAll(async () => {
  root = await createRoot();
  const { key, cert } = await issue({ by: root });
  services = await startWithTls({ key, cert }, await freePort());
  onFinished(services.stop);
  const bot = createServer({ key, cert }, (request, response) => {
    received.push(request.headers['x-github-delivery']);
    request.resume().on('end', () => response.end());
  });
  await once(bot.listen(0, '127.0.0.1'), 'listening');
  onFinished(() => bot.close().closeAllConnections());
  const url = `https://localhost:${bot.address().port}`;
  system = await createSystem({
    loops: ['service', 'forwarder'],
    settings: { destinations: [{ name: 'bot', url, secretEnv: 'BOT_SECRET' }] },
    env: { AMQP_URL: services.amqpUrl, BOT_SECRET: 'a secret' },
  });
}, 120_000);

const withQuery = (parameters) => ({ DATABASE_URL: `${services.postgresUrl}?${parameters}` });

test('with a private CA, sslmode=require fails with the two fixes, and both work', async () => {
  const migrate = (parameters) => system.spawn(['migrate'], withQuery(parameters)).ended;
  expect(await migrate('sslmode=require')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/verify-full.*sslrootcert=FILE.*uselibpqcompat=true/),
  });
  expect(await migrate('sslmode=require&uselibpqcompat=true')).toMatchObject({ code: 0 });
  expect(await migrate(`sslmode=require&sslrootcert=${root.caFile}`)).toMatchObject({ code: 0 });
});

test('doctor says how to trust the private CA of a broker', async () => {
  const { checks } = (await system.cli('doctor', '--json')).json();
  expect(checks.find(({ name }) => name === 'RabbitMQ')).toMatchObject({
    status: 'failed',
    detail: expect.stringContaining('NODE_EXTRA_CA_CERTS'),
  });
});

test('a delivery is stored, handed on and forwarded over TLS', async () => {
  const env = { ...withQuery('sslmode=verify-full'), NODE_EXTRA_CA_CERTS: root.caFile };
  await system.startProcess('serve', { env });
  const { id } = await system.post('pull_request', pullRequestPayload());
  await waitFor(() => received.includes(id));
  expect(
    await query(
      services.postgresUrl,
      `SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'hookwarden'`,
    ),
  ).toEqual([{ ssl: true }]);
});
