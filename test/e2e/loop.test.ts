import { expect, it } from 'vitest';
import { queueState } from '../support/broker.js';
import { createSystem } from '../support/system.js';
import { waitFor } from '../support/wait.js';

/** The `service` loop alone. Peak hours are off, so that no test depends on the day it runs. */
const service = (own, rest = {}) => ({
  ...rest,
  workers: { service: { peakHours: { days: [] }, ...own } },
});
const oneLoop = (own, options = {}) =>
  createSystem({ loops: ['service'], ...options, settings: service(own, options.settings) });
const consumers = async (system) => (await queueState(system.amqpUrl, 'github')).consumerCount;
const handleOf = (system) => system.temporal.client.workflow.getHandle('worker:service');
const SLEEPY = { window: '100ms', sleepBetweenCycles: '1h' };

it('is steered by the temporal CLI, and says in words what it is doing', async () => {
  const system = await oneLoop(SLEEPY, { loops: [] });
  await system.start('worker');
  const workflow = async (verb, ...args) => {
    const result = await system.temporalCli(
      'workflow',
      verb,
      '--workflow-id',
      'worker:service',
      ...args,
    );
    expect(result).toMatchObject({ code: 0 });
    return result;
  };
  await workflow('start', '--type', 'service', '--task-queue', 'hookwarden');
  const { lastRun, nextRunAt } = await system.loop('service', { state: 'sleeping', cycles: 1 });
  expect(Date.parse(nextRunAt) - Date.parse(lastRun.finishedAt)).toBe(3_600_000);
  expect((await workflow('metadata')).stdout).toContain('Sleeping for 1h');

  await workflow('signal', '--name', 'runNow');
  await system.loop('service', { state: 'sleeping', cycles: 2 });
  await workflow('signal', '--name', 'pause');
  expect((await workflow('query', '--name', 'status')).stdout).toContain('"state":"paused"');
  await workflow('signal', '--name', 'stop');
  await system.loop('service', { state: 'stopped' });

  const once = await system.temporalCli(
    ...[
      'workflow',
      'execute',
      '--type',
      'databaseService',
      '--task-queue',
      'hookwarden',
      '--workflow-id',
      'mine',
    ],
    ...['--input', '{"once": true, "window": "100ms"}', '--output', 'json'],
  );
  expect(once.json().result.event).toMatchObject({
    event: 'queue_consumed',
    queue: 'github-database',
  });
});

it('takes a whole window on an empty queue, and counts the deliveries that it applied', async () => {
  const system = await oneLoop({ window: '3s', sleepBetweenCycles: '1h' });
  await system.start('server');
  await Promise.all([1, 2, 3, 4, 5].map(() => system.post('ping', {})));
  await system.start('worker');
  const { lastRun } = await system.loop('service', { cycles: 1 });
  expect(lastRun.event).toEqual({
    event: 'queue_consumed',
    run_id: lastRun.runId,
    queue: 'github',
    broker: system.amqpUrl.replace(/\/\/.*@/, '//'),
    minutes_per_broker: 0.05,
    consumed: 5,
    peak_hours: false,
  });
  expect(Date.parse(lastRun.finishedAt) - Date.parse(lastRun.startedAt)).toBeGreaterThanOrEqual(
    3000,
  );
  expect(await queueState(system.amqpUrl, 'github')).toMatchObject({
    messageCount: 0,
    consumerCount: 0,
  });
});

it('closes an open window on pause and on stop, and the next start brings a stopped loop back', async () => {
  const system = await oneLoop({ window: '1h', sleepBetweenCycles: '1ms' });
  const first = await system.startProcess();
  await waitFor(() => consumers(system));
  expect((await system.cli('pause', 'service')).code).toBe(0);
  expect((await system.loop('service', { state: 'paused' })).lastRun.outcome).toBe('succeeded');
  const { id } = await system.post('ping', {});

  expect((await first.kill('SIGHUP')).code).toBe(0);
  const second = await system.startProcess();
  await system.loop('service', { state: 'paused', cycles: 1 });
  expect((await system.deliveryRow(id)).state).toBe('pending');
  expect((await system.api('workers/service/resume', { method: 'POST' })).status).toBe(202);
  await system.delivery(id);

  await system.sdk.stop('service');
  await system.loop('service', { state: 'stopped' });
  expect(await consumers(system)).toBe(0);
  expect((await system.runs('service')).map(({ event }) => event.consumed)).toEqual([0, 1]);
  expect(await system.cli('trigger', 'service')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not running'),
  });

  expect((await second.kill('SIGINT')).code).toBe(0);
  await system.start('worker');
  await system.loop('service', { state: 'running' });
});

it('keeps its cadence over a restart, and takes a new sleep from one', async () => {
  const system = await oneLoop(SLEEPY);
  const first = await system.start('worker');
  const { nextRunAt } = await system.loop('service', { state: 'sleeping' });
  await first.stop();
  const second = await system.start('worker');
  expect(await system.loop('service', { state: 'sleeping' })).toMatchObject({
    cycles: 1,
    nextRunAt,
  });

  await second.stop();
  system.writeSettings(service({ window: '100ms', sleepBetweenCycles: '10ms' }));
  await system.start('worker');
  await system.loop('service', ({ cycles }) => cycles > 2);
});

it.each(['SIGKILL', 'SIGTERM'])(
  'has its window taken over after %s, with the same deadline and count',
  async (signal) => {
    const system = await oneLoop({ window: '1h' });
    await system.start('server');
    const first = await system.startProcess('worker');
    await system.delivery((await system.post('ping', {})).id);
    await waitFor(async () => {
      const [activity] = (await handleOf(system).describe()).raw.pendingActivities;
      return Buffer.from(activity.heartbeatDetails.payloads[0].data).toString() === '1';
    });
    const { currentRunId, detail } = await system.sdk.status('service');

    await first.kill(signal);
    await system.start('worker');
    await system.delivery((await system.post('ping', {})).id);
    expect(await system.sdk.status('service')).toMatchObject({ currentRunId, detail, cycles: 0 });
    await system.sdk.pause('service');
    expect((await system.loop('service', { state: 'paused' })).lastRun.event.consumed).toBe(2);
  },
);

it('closes an open window when a restart brings other settings', async () => {
  const system = await oneLoop({ window: '1h' });
  const first = await system.start('worker');
  await waitFor(() => consumers(system));
  await first.stop();
  system.writeSettings(service({ window: '600ms' }));
  await system.start('worker');
  await system.loop('service', ({ lastRun }) => lastRun?.event.minutes_per_broker === 0.01);
});

it('keeps its history short, and loses no signal across continueAsNew', async () => {
  const system = await oneLoop({ window: '1ms', sleepBetweenCycles: '1h' });
  await system.start('worker');
  const { runId } = await handleOf(system).describe();
  for (let cycles = 1; cycles <= 25; cycles++) {
    await system.loop('service', { cycles });
    await system.sdk.trigger('service');
  }
  await system.loop('service', { cycles: 26, state: 'sleeping' });
  const latest = await handleOf(system).describe();
  expect(latest.runId).not.toBe(runId);
  expect(latest.historyLength).toBeLessThan(600);
});

it('obeys signals in their order when they come before any worker does', async () => {
  const system = await oneLoop(SLEEPY);
  expect(await system.cli('start', 'service')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('service is waiting for a worker'),
  });
  for (const signal of ['pause', 'resume', 'pause']) await handleOf(system).signal(signal);
  await system.start('worker');
  await system.loop('service', { state: 'paused', cycles: 0 });
  await system.sdk.trigger('service');
  await system.loop('service', { state: 'paused', cycles: 1 });
});

it('ends its run properly when the workflow is cancelled', async () => {
  const system = await oneLoop({ window: '1h' });
  await system.start('worker');
  await waitFor(() => consumers(system));
  await handleOf(system).cancel();
  await system.loop('service', { state: 'stopped' });
  expect((await handleOf(system).describe()).status.name).toBe('CANCELLED');
  expect(await system.runs('service')).toMatchObject([{ outcome: 'succeeded' }]);
});

it('backs off in place of the sleep, stores the failed runs later, and resets on success', async () => {
  const backoff = { network: { initial: '20ms', max: '160ms' } };
  const system = await oneLoop(SLEEPY, { proxied: true, settings: { backoff } });
  const worker = await system.start('worker');
  await system.loop('service', { state: 'sleeping' });
  await system.proxies.postgres.down();
  await system.sdk.trigger('service');
  const failing = await system.loop(
    'service',
    (status) => status.consecutiveFailures >= 4 && status.state === 'backing-off',
  );
  expect(Date.parse(failing.nextRunAt) - Date.parse(failing.lastRun.finishedAt)).toBe(160);
  expect(await worker.logged('run failed')).toMatchObject({
    level: 'warn',
    error_class: 'network',
  });

  await system.proxies.postgres.up();
  const { cycles } = await system.loop('service', { state: 'sleeping', consecutiveFailures: 0 });
  const runs = await system.runs('service');
  // The first run, and the last 20, which is all that a loop keeps while it cannot store them.
  expect(runs).toHaveLength(Math.min(cycles, 21));
  expect(runs[1]).toMatchObject({
    outcome: 'failed',
    error_class: 'network',
    event: { event: 'run_failed' },
  });
});

it('ends its backoff when the service is back, and is healthy without waiting out a window', async () => {
  const backoff = { network: { initial: '1h', max: '1h' } };
  const system = await oneLoop(
    { window: '1h', sleepBetweenCycles: '1h' },
    { proxied: true, settings: { backoff } },
  );
  const worker = await system.start('worker');
  await waitFor(() => consumers(system));
  await system.proxies.postgres.down();
  await system.loop('service', { state: 'backing-off' });
  await worker.logged('waiting for a service');
  await system.proxies.postgres.up();
  await system.loop('service', { state: 'running', consecutiveFailures: 0, cycles: 2 });
  expect((await system.cli('status')).code).toBe(0);
});

it('logs an unknown error at ERROR, and lives on', async () => {
  const system = await oneLoop(SLEEPY);
  await system.db.query('ALTER TABLE github_deliveries RENAME TO away');
  const worker = await system.start('worker');
  const { lastRun, nextRunAt } = await system.loop('service', { state: 'backing-off' });
  expect(Date.parse(nextRunAt) - Date.parse(lastRun.finishedAt)).toBe(30_000);
  expect(await worker.logged('run failed')).toMatchObject({
    level: 'error',
    run_id: lastRun.runId,
  });
  expect(await system.cli('status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('does not exist'),
  });
});
