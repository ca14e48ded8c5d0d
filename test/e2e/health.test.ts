import { expect, it } from 'vitest';
import { startEndpoint } from '../support/endpoint.js';
import { startGitHub } from '../support/github.js';
import { createProject } from '../support/projects.js';
import { createSystem } from '../support/system.js';
import { waitFor } from '../support/wait.js';

async function monitoredSystem({ settings = {}, ...options }) {
  const endpoint = await startEndpoint();
  const system = await createSystem({
    ...options,
    settings: {
      ...settings,
      alerts: { url: endpoint.url },
      health: { interval: '100ms', ...settings.health },
    },
  });
  const healthz = async () => {
    const response = await fetch(`${system.addresses.adminUrl}/healthz`);
    return { code: response.status, ...(await response.json()) };
  };
  return {
    system,
    health: (test) =>
      waitFor(async () => {
        const answer = await healthz();
        if (!test(answer)) throw new Error(JSON.stringify(answer));
        return answer;
      }),
    alerted: (subject, state) =>
      waitFor(() =>
        endpoint.requests
          .map(({ body }) => JSON.parse(body))
          .find((alert) => alert.subject === subject && alert.state === state),
      ),
  };
}
const says =
  (words) =>
  ({ problems }) =>
    problems.some(({ summary }) => summary.includes(words));

it('answers 503 naming a loop that has stalled, alerts with no worker, and shows a paused one as that', async () => {
  // This worker's worst cycle can be made short, so its threshold is about 2 s.
  const certificates = {
    targets: ['127.0.0.1:1'],
    attempts: 1,
    timeout: '1s',
    jitter: '0s',
    sleepBetweenCycles: '100ms',
  };
  const { system, health, alerted } = await monitoredSystem({
    loops: ['certificates', 'stale-claims'],
    settings: { health: { slack: '0s' }, workers: { certificates } },
  });
  await system.start('server');
  const worker = await system.start('worker');
  await system.sdk.pause('stale-claims');
  await health(({ status, workers }) => status === 'ok' && workers['stale-claims'] === 'paused');

  await worker.stop();
  expect(await health(({ code }) => code === 503)).toMatchObject({
    problems: [{ summary: expect.stringContaining('certificates has finished no cycle') }],
    workers: { certificates: 'overdue', 'stale-claims': 'paused', service: 'disabled' },
  });
  await alerted('overdue:certificates', 'overdue');
  await system.start('worker');
  await health(({ status }) => status === 'ok');
  await alerted('overdue:certificates', 'ok');
});

it('stays at 200 through an outage of each service, alerts without it, and leaks nothing', async () => {
  const { system, health, alerted } = await monitoredSystem({
    loops: ['stale-claims'],
    proxied: true,
  });
  await system.start();
  for (const [service, outage] of [
    ['postgres', 'hang'],
    ['rabbitmq', 'down'],
    ['temporal', 'down'],
  ]) {
    await system.proxies[service][outage]();
    const answer = await health(({ services }) => services[service] === 'down');
    expect(answer).toMatchObject({ code: 200, status: 'degraded' });
    expect(JSON.stringify(answer)).not.toContain('127.0.0.1');
    await alerted(service, 'down');
    await system.proxies[service].up();
    await alerted(service, 'ok');
  }
});

it('is degraded, and alerts, for GitHub, the ping server, failed cycles, a backlog and dead deliveries', async () => {
  const github = await startGitHub();
  const checks = await startEndpoint(() => ({ status: 500 }));
  const fault = github.addFault({ status: 502 });
  const { system, health, alerted } = await monitoredSystem({
    loops: ['cleanup'],
    env: { ...github.env, HEALTHCHECKSIO_CLEANUP: checks.url },
    settings: {
      health: { maxPendingAge: '100ms' },
      backoff: { service: { initial: '50ms', max: '500ms' } },
      workers: { cleanup: { window: '10ms' } },
    },
  });
  await system.start();
  await system.post('ping', {});
  await system.db.query(
    `INSERT INTO github_deliveries (id, event, state) VALUES ('x', 'ping', 'dead')`,
  );
  for (const words of [
    'GitHub is failing',
    'The ping server',
    'cleanup has failed',
    'pending for',
  ]) {
    expect((await health(says(words))).code).toBe(200);
  }
  for (const [subject, state] of [
    ['github', 'failing'],
    ['pings', 'failing'],
    ['failing:cleanup', 'failing'],
    ['backlog', 'growing'],
    ['dead-deliveries', '1 or more'],
  ]) {
    await alerted(subject, state);
  }
  const status = await system.cli('status');
  expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining('GitHub answered 502') });
  expect(status.stdout).toMatch(/service +disabled .* 11m 1s +1\n/);

  fault();
  await alerted('github', 'ok');
  await alerted('failing:cleanup', 'ok');
});

it('shows a second copy of a loop, which obeys its pause, and fails a mistyped type at once', async () => {
  const { system, health, alerted } = await monitoredSystem({ loops: ['stale-claims'] });
  const server = await system.start();
  const { workflow } = system.temporal.client;
  const options = (workflowId) => ({ workflowId, taskQueue: 'hookwarden' });
  await expect(workflow.execute('stale-claims', options('typo'))).rejects.toMatchObject({
    cause: { message: expect.stringContaining('Did you mean "staleClaims"?') },
  });

  const copy = await workflow.start('staleClaims', options('my copy'));
  expect(JSON.stringify(await health(says('A second copy of stale-claims')))).not.toContain(
    'my copy',
  );
  await alerted('loop-copies', 'running');
  expect(await server.logged(({ subject }) => subject === 'loop-copies')).toMatchObject({
    level: 'warn',
  });
  expect(await system.cli('status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("temporal workflow cancel --workflow-id 'my copy'"),
  });
  await system.sdk.pause('stale-claims');
  expect(await copy.query('status')).toMatchObject({ paused: true });
  await copy.cancel();
  await alerted('loop-copies', 'ok');
});

it('shows a workflow whose task keeps failing, and lets no steering command claim success', async () => {
  const { system, health, alerted } = await monitoredSystem({ loops: [] });
  await system.start();
  // The next run's time cannot be worked out from this memory, so the workflow's code throws.
  await system.temporal.client.workflow.start('cleanup', {
    workflowId: 'worker:cleanup',
    taskQueue: 'hookwarden',
    args: [{ memory: { firstRunMs: 9e15 } }],
  });
  expect(await health(says('cleanup is stalled'))).toMatchObject({
    workers: { cleanup: 'stalled' },
  });
  expect((await alerted('stalled-workflows', 'stalled')).text).toContain('Invalid time value');
  const [status, trigger] = await Promise.all([
    system.cli('status'),
    system.cli('resume', 'cleanup'),
  ]);
  expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining('Invalid time value') });
  expect(trigger).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has not taken the request'),
  });
});

it.each([
  ['alert_queue', 'alert-queue', 'The alert queue keeps failing'],
  ['scheduler_hosts', 'scheduler-lease', 'executor lease keeps failing'],
])('shows that the table %s cannot be used', async (table, subject, words) => {
  const { system, health, alerted } = await monitoredSystem({
    loops: [],
    settings: { workers: { scheduler: { executorLease: '3s' } } },
  });
  const server = await system.start();
  await system.db.query(`ALTER TABLE ${table} RENAME TO away`);
  await health(says(words));
  expect((await alerted(subject, 'failing')).text).toContain('does not exist');
  expect(await server.logged(words)).toMatchObject({ level: 'warn' });
  expect(await system.cli('status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(words),
  });
  await system.db.query(`ALTER TABLE away RENAME TO ${table}`);
  await alerted(subject, 'ok');
});

it('closes the runs that Temporal has lost, and no run that is under way', async () => {
  const system = await createSystem({ loops: ['service', 'scheduler'] });
  const { id } = await createProject(system.db, 'shop', {}, { host: 'gone' });
  await system.db.query(
    `INSERT INTO project_runs (id, project_id, dispatch_id, task, started_at)
     VALUES (gen_random_uuid(), $1, gen_random_uuid(), 'backup', now())`,
    [id],
  );
  await system.start('worker');
  await system.loop('service', { state: 'running' });
  await system.db.query(
    `INSERT INTO worker_runs (id, worker, trigger, workflow_id, started_at)
     VALUES (gen_random_uuid(), 'cleanup', 'once', 'run:cleanup:lost', now())`,
  );
  await expect.poll(() => system.runs('cleanup')).toMatchObject([{ outcome: 'interrupted' }]);
  expect(await system.runs('service')).toMatchObject([{ outcome: 'running' }]);
  await expect
    .poll(() => system.db.query('SELECT outcome FROM project_runs'))
    .toEqual([{ outcome: 'interrupted' }]);
});
