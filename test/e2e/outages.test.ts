import { randomBytes, randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, it } from 'vitest';
import { drainReplacedQueue } from '../../src/core/background-migrations/drain-replaced-queue.js';
import { runBackgroundMigrations } from '../../src/core/background-migrations/run.js';
import { encodeDelivery } from '../../src/core/deliveries/messages.js';
import { openBrokerConnection } from '../../src/platform/rabbitmq/connection.js';
import { recordOf } from '../support/background-migrations.js';
import { publishRaw, queueState, startOlderBroker, withChannel } from '../support/broker.js';
import { pullRequestPayload } from '../support/payloads.js';
import { startProxy } from '../support/proxy.js';
import { createVhost, freePort, onFinished } from '../support/services.js';
import { openSteps } from '../support/steps.js';
import { createSystem } from '../support/system.js';
import { waitFor } from '../support/wait.js';

const quick = { initial: '50ms', max: '200ms' };
const settings = {
  backoff: { network: quick, service: quick },
  queues: { reconnectDelay: '200ms' },
};
const readiness = async ({ addresses }) =>
  (await fetch(new URL('/readyz', addresses.webhookUrl))).status;

let olderBroker;
beforeAll(async () => void (olderBroker = await startOlderBroker()));

describe.each([
  ['4', 'github-database'],
  ['3.13', 'github-database-v2'],
])('on RabbitMQ %s', (version, deliveryQueue) => {
  let broker;
  beforeAll(() => void (broker = version === '4' ? undefined : olderBroker));

  it('loses nothing if PostgreSQL goes while database-service is consuming', async () => {
    const system = await createSystem({ broker, settings, proxied: true });
    await system.start();
    await waitFor(
      async () => (await queueState(system.amqpUrl, deliveryQueue)).consumerCount === 1,
    );
    await system.proxies.postgres.down();
    const answers = await Promise.all(Array.from({ length: 40 }, () => system.post('ping', {})));
    expect(answers.map(({ status }) => status)).toEqual(Array(40).fill(202));
    await system.loop('database-service', ({ consecutiveFailures }) => consecutiveFailures > 0);
    await system.proxies.postgres.up();
    for (const { id } of answers) await system.delivery(id);
  });

  it.each([
    ['postgres', 'down'],
    ['postgres', 'hang'],
    ['rabbitmq', 'down'],
    ['rabbitmq', 'hang'],
    // An outage of Temporal requeues nothing, so the broker's version plays no part.
    ...(version === '4'
      ? [
          ['temporal', 'down'],
          ['temporal', 'hang'],
        ]
      : []),
  ])(
    'loses nothing with %s in the state "%s", in a process that runs or that starts then',
    async (service, outage) => {
      const system = await createSystem({ broker, settings, proxied: true });
      const running = await system.start();
      await system.delivery((await system.post('ping', {})).id);

      await system.proxies[service][outage]();
      const started = await system.start('serve', { waitForLoops: false });
      const answers = await Promise.all(
        [running, started].flatMap(({ webhookUrl: url }, index) =>
          [1, 2, 3].map((n) =>
            system.post('pull_request', pullRequestPayload({ id: index * 10 + n }), { url }),
          ),
        ),
      );
      expect(answers.map(({ status }) => status)).toEqual(Array(6).fill(202));
      expect(await readiness(system)).toBe(200);

      await system.proxies[service].up();
      for (const { id } of answers) await system.delivery(id);
      expect(
        await system.db.query(`SELECT 1 FROM github_pull_requests WHERE processing_state = 'NEW'`),
      ).toHaveLength(6);
      await started.logged('the loops are running');
    },
  );

  it.each(['down', 'hang'])(
    'answers 503 with PostgreSQL and RabbitMQ both in the state "%s", and 202 once one is back',
    async (outage) => {
      const system = await createSystem({ broker, proxied: true });
      await system.start('server');
      await Promise.all([system.proxies.postgres[outage](), system.proxies.rabbitmq[outage]()]);
      const refused = await system.post('ping', {});
      expect(refused.status).toBe(503);
      expect(JSON.stringify(refused.body)).not.toContain('127.0.0.1');
      expect(await readiness(system)).toBe(503);
      await system.proxies.postgres.up();
      await waitFor(async () => (await system.post('ping', {})).status === 202);
    },
  );

  it('takes a missing schema as PostgreSQL down: 25 MB fits the broker packed, and random bytes do not', async () => {
    const system = await createSystem({ broker, migrated: false });
    await system.start('server');
    const payload = JSON.stringify(pullRequestPayload({ body: 'long text '.repeat(2_500_000) }));
    const large = await system.post('pull_request', payload);
    expect(large.status).toBe(202);
    expect(
      (await system.post('ping', { noise: randomBytes(18_000_000).toString('base64') })).status,
    ).toBe(503);
    const small = await system.post('ping', 'payload=%7B%7D', {
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
    });
    expect((await system.api('deliveries')).body.detail).toContain('hookwarden migrate');

    await system.start('serve');
    expect((await system.delivery(large.id)).body.toString() === payload).toBe(true);
    await system.delivery(small.id);
  });

  it('applies what was stored when the broker is wiped, and declares its queues again', async () => {
    const system = await createSystem({ broker, settings, proxied: true });
    await system.start('server');
    const { id } = await system.post('ping', {});
    await waitFor(async () => (await queueState(system.amqpUrl, 'github')).messageCount === 1);
    const wipe = () =>
      withChannel(system.amqpUrl, (channel) =>
        Promise.all(['github', deliveryQueue].map((queue) => channel.deleteQueue(queue))),
      );
    await wipe();

    // The broker confirms a message for a queue that is gone. That must not pass for stored.
    await system.proxies.postgres.down();
    const queued = await system.post('ping', {});
    expect(queued.status).toBe(202);
    await system.proxies.postgres.up();

    await system.start('worker');
    await system.delivery(id);
    await system.delivery(queued.id);
    await wipe();
    await waitFor(async () => (await queueState(system.amqpUrl, 'github')).consumerCount === 1);
  });

  it("does not use up a message's delivery limit in an outage", async () => {
    const system = await createSystem({
      broker,
      settings: { backoff: { unknown: { initial: '1ms', max: '1ms' } } },
      loops: ['database-service'],
    });
    // The insert fails while the schema check passes, so each cycle takes the message and gives it back.
    await system.db.query('ALTER TABLE github_deliveries RENAME TO away');
    await system.start();
    const { id } = await system.post('ping', {});
    await system.loop('database-service', ({ consecutiveFailures }) => consecutiveFailures > 22);
    await system.db.query('ALTER TABLE away RENAME TO github_deliveries');
    await system.delivery(id, 'pending');
  });

  it('keeps a foreign message on github-database as a dead delivery, and drops one on github', async () => {
    const system = await createSystem({ broker });
    const server = await system.start();
    await publishRaw(system.amqpUrl, 'github-database', 'not ours');
    await publishRaw(system.amqpUrl, 'github', '{"nor":"this"}');
    const [dead] = await waitFor(async () => {
      const rows = await system.db.query(
        `SELECT body, reason FROM github_deliveries WHERE state = 'dead'`,
      );
      return rows.length > 0 && rows;
    });
    expect(dead.body.toString()).toBe('not ours');
    await server.logged('not a list of ids');
    await system.delivery((await system.post('ping', {})).id);
  });

  it('fails over between brokers, consumes from all, and fails only when none connects', async () => {
    const system = await createSystem({ broker, settings, loops: [], proxied: true });
    const first = system.proxies.rabbitmq;
    const second = await startProxy(await createVhost(broker));
    const absent = `amqp://nobody:secret@127.0.0.1:${await freePort()}`;
    await system.start('serve', { env: { AMQP_URL: [absent, first.url, second.url].join(', ') } });

    await system.proxies.postgres.down();
    const onFirst = await system.post('ping', {});
    await first.hang();
    const onSecond = await system.post('ping', {});
    expect([onFirst.status, onSecond.status]).toEqual([202, 202]);
    await Promise.all([first.up(), system.proxies.postgres.up()]);

    const { event } = await system.sdk.run('database-service', { window: '3s' });
    await system.delivery(onFirst.id, 'pending');
    await system.delivery(onSecond.id, 'pending');
    expect(event.broker.split(',')).toEqual(
      [absent, first.url, second.url].map((url) => url.replace(/\/\/.*@/, '//')),
    );

    await Promise.all([first.down(), second.down()]);
    const failed = await system.sdk.run('service', { window: '1m' });
    expect(failed).toMatchObject({ outcome: 'failed', failure: { errorClass: 'network' } });
    // With no broker at all, the sweep has still applied what PostgreSQL holds.
    expect((await system.deliveryRow(onFirst.id)).state).toBe('applied');
  });
});

it('goes on applying deliveries, and is not healthy, while the worker alone has no broker', async () => {
  // A failed cycle would hold up its loop for longer than the test waits.
  const slow = { initial: '1h', max: '1h' };
  const system = await createSystem({
    settings: {
      backoff: { network: slow },
      queues: { reconnectDelay: '50ms', sweepInterval: '100ms' },
      workers: { service: { window: '500ms', sleepBetweenCycles: '10ms' } },
    },
    proxied: true,
  });
  await system.start('server', { env: { AMQP_URL: system.amqpUrl } });
  await system.start('worker');
  const consumers = async () => (await queueState(system.amqpUrl, 'github-database')).consumerCount;
  const health = async () => (await system.api('/healthz')).body;
  await expect.poll(consumers).toBe(1);

  await system.proxies.rabbitmq.down();
  await system.loop('service', ({ lastRun }) => lastRun?.event.broker_error !== undefined);
  await system.delivery((await system.post('ping', {})).id);
  await expect.poll(health).toMatchObject({ status: 'degraded', services: { rabbitmq: 'down' } });
  expect(await consumers()).toBe(0);

  await system.proxies.rabbitmq.up();
  await expect.poll(consumers).toBe(1);
  await expect.poll(health).toMatchObject({ status: 'ok', services: { rabbitmq: 'up' } });
});

describe('what 0.1.0 puts on github-database of RabbitMQ 3', () => {
  async function publishAsReleased(url) {
    const id = randomUUID();
    const fields = { event: 'ping', source: 'webhook', encoding: 'json', headers: {} };
    const delivery = { id, ...fields, receivedAt: new Date(), body: Buffer.from('{}') };
    await publishRaw(url, 'github-database', await encodeDelivery(delivery));
    return id;
  }
  async function vhostWithQueues() {
    const url = await createVhost(olderBroker);
    await (await openBrokerConnection(url)).close();
    return url;
  }
  const depth = async (url, queue) => (await queueState(url, queue)).messageCount;

  it('is counted, and outlasts cycles that fail, whether it came before the start or after', async () => {
    const system = await createSystem({
      broker: olderBroker,
      settings: { backoff: { unknown: quick }, queues: { sweepInterval: '100ms' } },
    });
    await system.start('server');
    await waitFor(() => queueState(system.amqpUrl, 'github-database-v2'));
    const ids = [await publishAsReleased(system.amqpUrl), await publishAsReleased(system.amqpUrl)];
    await system.db.query('ALTER TABLE github_deliveries RENAME TO away');
    await system.post('ping', {}).then(({ id }) => ids.push(id));
    expect((await system.api('/metrics')).body).toContain(
      'hookwarden_queue_depth{queue="github-database"} 3',
    );

    await system.start('worker');
    ids.push(await publishAsReleased(system.amqpUrl));
    await system.loop('database-service', ({ consecutiveFailures }) => consecutiveFailures > 2);
    await system.db.query('ALTER TABLE away RENAME TO github_deliveries');
    for (const id of ids) await system.delivery(id);
    // The released declaration is still accepted.
    await withChannel(system.amqpUrl, (channel) =>
      channel.assertQueue('github-database', {
        arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': -1 },
      }),
    );
  });

  it('is watched for until a day after the upgrade, and then the migration is done', async () => {
    const url = await vhostWithQueues();
    const services = await openSteps('database-service', { env: { AMQP_URL: url } });
    const stop = new AbortController();
    const watching = runBackgroundMigrations(services, stop.signal);
    for (const moved of [1, 2]) {
      await publishAsReleased(url);
      await expect.poll(() => depth(url, 'github-database-v2')).toBe(moved);
    }
    stop.abort();
    await watching;
    expect(await recordOf(services.db, 'drain-replaced-queue')).toMatchObject({ done: false });

    await publishAsReleased(url);
    await services.db.query(
      `UPDATE background_migrations SET created_at = now() - interval '1 day'`,
    );
    await runBackgroundMigrations(services, new AbortController().signal);
    await expect.poll(() => depth(url, 'github-database-v2')).toBe(3);
    expect(await recordOf(services.db, 'drain-replaced-queue')).toMatchObject({ done: true });
  });

  it.each(['a lost connection', 'a shutdown'])('outlasts %s while it is in hand', async (fault) => {
    const url = await vhostWithQueues();
    for (let n = 0; n < 5; n++) await publishAsReleased(url);
    const proxy = await startProxy(url);
    const services = await openSteps('database-service', {
      settings: { queues: { reconnectDelay: '50ms' } },
      env: { AMQP_URL: proxy.url, DATABASE_URL: `postgres://127.0.0.1:${await freePort()}/none` },
    });
    const stop = new AbortController();
    onFinished(() => stop.abort());
    let publishes = 0;
    const publisher = {
      ...services.publisher,
      async publish(queue, content) {
        publishes++;
        if (fault === 'a shutdown') stop.abort();
        else await (publishes === 1 ? proxy.down() : proxy.up());
        await services.publisher.publish(queue, content);
      },
    };
    const draining = drainReplacedQueue({ ...services, publisher }, stop.signal, 0);

    if (fault === 'a shutdown') await draining;
    const moved = fault === 'a shutdown' ? 1 : 5;
    await expect.poll(() => depth(url, 'github-database-v2')).toBe(moved);
    expect(await depth(url, 'github-database')).toBe(5 - moved);
  });
});

it('goes on using github-database-v2 on a RabbitMQ 4 that has it from before its upgrade', async () => {
  const system = await createSystem({ migrated: false });
  await withChannel(system.amqpUrl, (channel) =>
    channel.assertQueue('github-database-v2', {
      arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 2 ** 31 - 1 },
    }),
  );
  await system.start('server');
  const { id } = await system.post('ping', {});
  expect((await queueState(system.amqpUrl, 'github-database-v2')).messageCount).toBe(1);
  await system.start('serve');
  await system.delivery(id);
});
