import { expect, it } from 'vitest';
import { startEndpoint } from '../support/endpoint.js';
import { createSystem } from '../support/system.js';
import { waitFor } from '../support/wait.js';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const BRIEF = { window: '50ms' };

async function pingedSystem(options = {}) {
  const checks = await startEndpoint();
  const system = await createSystem({
    loops: [],
    env: { HEALTHCHECKSIO_SERVICE: `${checks.url}/ping/abc/` },
    ...options,
  });
  const pingsOf = (runId) => checks.requests.filter(({ query }) => query.rid === runId);
  return { system, checks, pingsOf };
}

it('tracks a run alike from the loop, the CLI and the API, also while they overlap', async () => {
  const { system, pingsOf } = await pingedSystem({
    loops: ['service'],
    settings: { pings: { minInterval: '0s' }, workers: { service: { window: '1h' } } },
  });
  const server = await system.start();
  const { currentRunId } = await system.loop('service', { state: 'running' });

  const command = await system.cli('run', 'service', '--window', '120ms');
  expect(command.json()).toMatchObject({ event: 'queue_consumed', minutes_per_broker: 0.002 });
  const posted = await system.api('workers/service/run', { method: 'POST', body: BRIEF });
  expect(posted.status).toBe(202);
  await system.sdk.pause('service');

  for (const runId of [currentRunId, command.json().run_id, posted.body.runId]) {
    expect(runId).toMatch(UUID);
    await expect
      .poll(() => pingsOf(runId).map(({ path }) => path))
      .toEqual(['/ping/abc/start', '/ping/abc/log', '/ping/abc']);
    const record = await waitFor(async () => {
      const [item] = (await system.api(`workers/service/runs?runId=${runId}`)).body.items;
      return item.outcome === 'succeeded' && item;
    });
    expect(JSON.parse(pingsOf(runId)[1].body)).toEqual(record.event);
    expect(server.logs().filter((line) => line.run_id === runId && line.event)).toMatchObject([
      record.event,
    ]);
  }
  const { items } = (await system.api('workers')).body;
  expect(items[0]).toMatchObject({
    name: 'service',
    state: 'paused',
    lastRun: { runId: posted.body.runId },
  });
  expect(items[1]).toMatchObject({
    name: 'database-service',
    enabled: false,
    state: 'not-started',
    lastRun: null,
  });

  const page = (await system.api('workers/service/runs?limit=2')).body;
  const rest = (await system.api(`workers/service/runs?cursor=${page.nextCursor}`)).body;
  expect(rest).toMatchObject({
    items: [{ runId: currentRunId, trigger: 'loop' }],
    nextCursor: null,
  });
  expect(await system.api('workers/servce/run', { method: 'POST' })).toMatchObject({
    status: 404,
    body: { detail: expect.stringContaining('"service"') },
  });
  expect(
    (await system.api('workers/service/run', { method: 'POST', body: { window: 'soon' } })).status,
  ).toBe(400);
});

it('pings one run in 40 s, and a run that is left out only if its outcome differs', async () => {
  const { system, checks } = await pingedSystem({
    proxied: true,
    settings: { pings: { minInterval: '1h' } },
  });
  await Promise.all([system.start('worker'), system.start('worker')]);
  const run = () => system.sdk.run('service', BRIEF);
  const sent = (length) => waitFor(() => checks.requests.length >= length);
  const first = await run();
  await sent(3);
  await run();
  await system.db.query('ALTER TABLE github_deliveries RENAME TO away');
  const failed = await run();
  await sent(4);
  await run();
  await system.db.query('ALTER TABLE away RENAME TO github_deliveries');
  const recovered = await run();
  await sent(5);
  expect(checks.requests.slice(0, 5).map(({ path, query }) => [path, query.rid])).toEqual([
    ['/ping/abc/start', first.runId],
    ['/ping/abc/log', first.runId],
    ['/ping/abc', first.runId],
    ['/ping/abc/fail', failed.runId],
    ['/ping/abc', recovered.runId],
  ]);
  expect(checks.requests[3].body).toBe(failed.failure.message);

  await system.proxies.postgres.down();
  const { runId } = await run();
  await waitFor(() =>
    checks.requests.find(({ path, query }) => path.endsWith('/fail') && query.rid === runId),
  );
});

it('finishes a run while the ping server hangs, and warns of a ping that was dropped', async () => {
  const { system, checks } = await pingedSystem({
    settings: { pings: { timeout: '1h', minInterval: '0s' } },
  });
  checks.answer = () => ({ body: 'OK (not found)' });
  const worker = await system.start('worker');
  const { runId } = await system.sdk.run('service', BRIEF);
  expect(await worker.logged('did not take a ping')).toMatchObject({
    run_id: runId,
    err: expect.stringContaining('not found'),
  });
  checks.answer = () => 'hang';
  expect((await system.sdk.run('service', BRIEF)).outcome).toBe('succeeded');
});

it('doubles the window in peak hours, unless it is explicit', async () => {
  const days = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
  const service = { onceWindow: '60ms', peakHours: { days, to: '24:00' } };
  const system = await createSystem({ loops: [], settings: { workers: { service } } });
  await system.start('worker');
  expect((await system.sdk.run('service')).event).toMatchObject({
    minutes_per_broker: 0.002,
    peak_hours: true,
  });
  expect((await system.sdk.run('service', { window: '60ms' })).event.minutes_per_broker).toBe(
    0.001,
  );
});

it('exits 1 for a failed run, and ends the run on Ctrl-C', async () => {
  const system = await createSystem({ loops: [] });
  await system.start('worker');
  const long = system.spawn(['run', 'service']);
  await waitFor(async () => (await system.runs('service')).length === 1);
  expect((await long.kill('SIGINT')).json().run_id).toMatch(UUID);

  await system.db.query('ALTER TABLE github_deliveries RENAME TO away');
  const failed = await system.cli('run', 'service');
  expect([failed.code, failed.json().event]).toEqual([1, 'run_failed']);
});

it('says so when there is no worker process, even just after one has died, and withdraws the run', async () => {
  const system = await createSystem({ loops: [] });
  await (await system.startProcess('worker')).kill();
  const [run, status] = await Promise.all([
    system.cli('run', 'service'),
    system.cli('status', '--json'),
  ]);
  expect(run).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('No worker process'),
  });
  expect([status.code, status.json().supervisor.state]).toEqual([1, 'no-worker']);
  await expect
    .poll(
      async () =>
        (await system.temporal.client.workflow.count(`ExecutionStatus = 'Terminated'`)).count,
    )
    .toBe(1);
});
