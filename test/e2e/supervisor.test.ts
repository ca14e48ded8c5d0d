import { expect, it } from 'vitest';
import { withChannel } from '../support/broker.js';
import { createSystem } from '../support/system.js';
import { waitFor } from '../support/wait.js';

const changed = (url, parts) => Object.assign(new URL(url), parts).href;
const supervisorIs = (system, state) =>
  waitFor(async () => {
    const { supervisor } = await system.sdk.status();
    return supervisor.state === state && supervisor;
  });

it('makes one set of loops when two processes start together on an empty database', async () => {
  const system = await createSystem({ migrated: false });
  await Promise.all([system.start(), system.start()]);
  await system.loop('service', { state: 'running' });
  await system.loop('database-service', { state: 'running' });
  await expect.poll(async () => (await system.temporal.client.workflow.count()).count).toBe(3);
  expect(await system.cli('status')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/service +running[^]*All is well/),
  });
});

it('stops a loop that is no longer planned, and leaves the others as they are', async () => {
  const system = await createSystem();
  const first = await system.start('worker');
  const { currentRunId } = await system.loop('service', { state: 'running' });
  await first.stop();
  system.writeSettings({}, ['service']);
  await system.start('worker');
  await system.loop('database-service', { state: 'stopped' });
  expect(await system.sdk.status('service')).toMatchObject({ currentRunId });
});

it('starts no loop until every preflight passes, and waits out an outage', async () => {
  const system = await createSystem({
    proxied: true,
    settings: { backoff: { network: { initial: '50ms', max: '200ms' } } },
  });
  await system.proxies.rabbitmq.down();
  const worker = await system.start('worker', { waitForLoops: false });
  await worker.logged('Trying again in 200ms');
  expect((await system.sdk.status('service')).state).toBe('not-started');
  await system.proxies.rabbitmq.up();
  await system.loop('service', { state: 'running' });
});

it('ends `worker` with 1, the cause and the fix, for each kind of fatal preflight', async () => {
  const system = await createSystem({ migrated: false });
  const fails = async (env, ...words) => {
    const { code, stderr } = await system.spawn(['worker'], env).ended;
    expect(code).toBe(1);
    for (const word of words) expect(stderr).toContain(word);
    expect(stderr).not.toContain('wrong-password');
  };
  await fails({}, 'hookwarden migrate');
  expect((await system.cli('migrate', '--json')).json().applied).toContain('0001_deliveries');
  await fails(
    {
      DATABASE_URL: changed(system.databaseUrl, { password: 'wrong-password' }),
      AMQP_URL: changed(system.amqpUrl, { password: 'wrong-password' }),
    },
    'password authentication failed',
    'DATABASE_URL',
    'AMQP_URL',
  );
  await fails({ AMQP_URL: changed(system.amqpUrl, { pathname: '/absent' }) }, 'vhost');
  await fails({ TEMPORAL_NAMESPACE: 'absent' }, 'TEMPORAL_NAMESPACE');
  await withChannel(system.amqpUrl, async (channel) => {
    await channel.deleteQueue('github');
    await channel.assertQueue('github', { durable: true });
  });
  await fails({}, 'PRECONDITION', 'delete it');
  expect((await system.sdk.status('service')).state).toBe('not-started');
});

it('keeps the intake of `serve` up after a fatal preflight', async () => {
  const system = await createSystem();
  const env = { AMQP_URL: changed(system.amqpUrl, { password: 'wrong' }) };
  const server = await system.start('serve', { env, waitForLoops: false });
  expect((await server.logged('No loop was started')).msg).toContain('AMQP_URL');
  await system.delivery((await system.post('ping', {})).id, 'pending');
  expect(await system.cli('status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('AMQP_URL'),
  });
});

it('steps aside at a newer schema, ends no loop, and says why', async () => {
  const system = await createSystem({
    settings: { workers: { service: { window: '100ms', sleepBetweenCycles: '100ms' } } },
  });
  const worker = await system.start('worker');
  await system.loop('database-service', { state: 'running' });
  await system.db.query(
    `INSERT INTO hookwarden_migrations (name, run_on) VALUES ('9999_future', now())`,
  );
  expect(await worker.logged('steps aside')).toMatchObject({ level: 'warn' });
  await system.loop('service', { state: 'no-worker' });
  const [status, migrate, second] = await Promise.all(
    ['status', 'migrate', 'worker'].map((command) => system.cli(command)),
  );
  expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining('stepped aside') });
  for (const refused of [migrate, second])
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/newer.*9999_future/) });
  const query = `ExecutionStatus != 'Running' AND ExecutionStatus != 'ContinuedAsNew'`;
  expect((await system.temporal.client.workflow.count(query)).count).toBe(0);

  // As after a restore.
  await system.db.query(`DELETE FROM hookwarden_migrations WHERE name = '9999_future'`);
  await system.loop('database-service', { state: 'running' });
});

it('fails a workflow with invalid input, which stops nothing unless its loop is planned', async () => {
  const system = await createSystem();
  await system.start('worker');
  const execute = (workflowId) =>
    system.temporal.client.workflow
      .execute('service', { workflowId, taskQueue: 'hookwarden', args: [{ onse: true }] })
      .catch((error) => error.cause.message);
  expect(await execute('by-hand')).toContain('unknown key "onse"');
  await supervisorIs(system, 'running');

  await system.sdk.pause('database-service');
  await system.sdk.stop('service');
  await system.loop('service', { state: 'stopped' });
  await execute('worker:service');
  await supervisorIs(system, 'halted');
  await system.loop('database-service', { state: 'stopped' });

  await system.start('worker');
  await system.loop('service', { state: 'running' });
  await system.loop('database-service', { state: 'paused' });
});

it('plans for itself when it is started by hand', async () => {
  const system = await createSystem();
  await system.start('worker');
  await system.temporal.client.workflow.getHandle('supervisor').terminate();
  await system.temporal.client.workflow.getHandle('worker:service').terminate();
  await system.temporalCli(
    'workflow',
    'start',
    '--type',
    'supervisor',
    '--workflow-id',
    'supervisor',
    '--task-queue',
    'hookwarden',
  );
  await system.loop('service', { state: 'running' });
});
