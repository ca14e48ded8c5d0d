import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, it } from 'vitest';
import { onFinished } from '../support/services.js';
import { createSystem } from '../support/system.js';

/** The test broker behind a proxy that changes the major version in its greeting to 2. */
async function posingAsOld(url) {
  const { hostname, port } = new URL(url);
  const server = createServer((client) => {
    const broker = connect(Number(port), hostname);
    broker.once('data', (greeting) => {
      // After the key come the type of its value and four bytes of length.
      greeting.write('2', greeting.indexOf('\x07versionS') + 13);
    });
    client.pipe(broker).pipe(client);
    client.on('error', () => broker.destroy());
    broker.on('error', () => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onFinished(() => server.close());
  return Object.assign(new URL(url), { port: server.address().port }).href;
}

it('names a version that is too old, with the fix, at start-up and in doctor, and works on', async () => {
  const system = await createSystem();
  const env = { AMQP_URL: await posingAsOld(system.amqpUrl) };
  const server = await system.start('serve', { env });
  const { msg } = await server.logged('is not supported');
  expect(msg).toMatch(/^RabbitMQ 2\.\S+ is not supported\. Upgrade it to 3\.10 or later/);
  await system.delivery((await system.post('ping', {})).id);
  expect(server.logs().filter((line) => line.msg.includes('is not supported'))).toHaveLength(1);

  const { checks } = (await system.spawn(['doctor', '--json'], env).ended).json();
  const check = (wanted) => checks.find(({ name }) => name === wanted);
  expect(check('RabbitMQ')).toMatchObject({
    status: 'warning',
    fix: expect.stringContaining('3.10'),
  });
  for (const name of ['PostgreSQL', 'Temporal'])
    expect(check(name)).toMatchObject({
      status: 'ok',
      detail: expect.stringMatching(/^Version \d/),
    });
});
