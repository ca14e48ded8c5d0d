import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { connect } from 'amqplib';
import { expect, test } from 'vitest';
import { stopOrphans } from '../../src/dev/stack/child.js';
import { identify, isRunning, processTree, sendSignal } from '../../src/platform/process-table.js';
import { readEnvironmentFile } from '../../src/platform/settings/environment.js';
import { createCacheHome } from '../dev/stack/sandbox.js';
import { createFolder, startCli, startProgram } from '../support/process.js';
import { createDatabase, createNamespace, createVhost, onFinished } from '../support/services.js';
import { waitFor } from '../support/wait.js';

const { HOME, XDG_CACHE_HOME } = process.env;
const ANY_PORTS = { PORT: '0', ADMIN_PORT: '0' };
const LOOPBACK_IN_HEX = /^(0100007F|0{24}01000000):/;

/** Under a private parent, too long for a socket's path, and awkward for a shell or a URL. */
function createAwkwardFolder() {
  const cwd = join(createFolder(), `Zoë's [old] bots #2 ${'x'.repeat(100)}`);
  mkdirSync(cwd);
  onFinished(() => stopOrphans(join(cwd, '.hookwarden')));
  return cwd;
}

async function up(cwd, env = {}) {
  const run = startCli(['up'], { cwd, env: { HOME, XDG_CACHE_HOME, ...ANY_PORTS, ...env } });
  await waitFor(() => run.output.stdout.includes('--event') || run.child.exitCode !== null, {
    timeoutMs: 120_000,
  });
  expect(run.output.stdout, run.output.stderr).toContain('Hookwarden is up');
  const variables = readEnvironmentFile(join(cwd, '.hookwarden', 'local.env'));
  const local = Object.fromEntries([...variables].map(([name, { value }]) => [name, value]));
  const api = (path) =>
    fetch(`http://127.0.0.1:${local.ADMIN_PORT}/api/v1/${path}`, {
      headers: { authorization: `Bearer ${local.ADMIN_TOKEN}` },
    }).then((response) => response.json());
  return { ...run, local, api, processes: () => processTree(identify(run.child.pid)) };
}

const cli = (cwd, ...args) => startCli(args, { cwd }).ended;
const untilLoopsRun = (cwd) =>
  waitFor(async () => (await cli(cwd, 'status')).code === 0, { timeoutMs: 90_000 });

/** How many messages a queue of our own held, before one more is added. */
async function addMessage(url) {
  const connection = await connect(url);
  const channel = await connection.createConfirmChannel();
  const queue = await channel.assertQueue('kept', { arguments: { 'x-queue-type': 'quorum' } });
  channel.sendToQueue('kept', Buffer.from('x'), { persistent: true });
  await channel.waitForConfirms();
  await connection.close();
  return queue.messageCount;
}

/** The local addresses of the TCP sockets that these processes listen on, as Linux spells them. */
function listeningAddresses(processes) {
  const orNothing = (read) => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  const held = processes.flatMap(({ pid }) =>
    orNothing(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) =>
      orNothing(() => readlinkSync(`/proc/${pid}/fd/${fd}`)),
    ),
  );
  return ['tcp', 'tcp6']
    .flatMap((table) => orNothing(() => readFileSync(`/proc/net/${table}`, 'utf8').split('\n')))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === '0A' && held.includes(`socket:[${fields[9]}]`))
    .map((fields) => fields[1]);
}

test('a stack starts, survives kill -9, and stops on Ctrl-C', { timeout: 400_000 }, async () => {
  const cwd = createAwkwardFolder();
  const first = await up(cwd);
  const { local } = first;

  // It says where things are, and keeps the secrets to files that only we can read.
  const { stdout, stderr } = first.output;
  expect(stdout).toContain(`:${local.PORT}/webhooks/github`);
  expect(stdout).toContain(`:${local.ADMIN_PORT}/api/v1`);
  expect(stdout).toContain(local.TEMPORAL_UI_URL);
  expect(stdout).toContain('ADMIN_TOKEN in .hookwarden/local.env');
  expect(stdout + stderr).not.toMatch(/[0-9a-f]{48}/);
  expect(statSync(join(cwd, '.hookwarden', 'local.env')).mode & 0o777).toBe(0o600);
  expect(statSync(dirname(cwd)).mode & 0o777).toBe(0o700);
  expect(statSync(join(cwd, local.RELAY_SOCKET)).isSocket()).toBe(true);
  expect((await fetch(local.TEMPORAL_UI_URL)).status).toBe(200);

  // The command that it suggests works as printed, and others find the stack with no settings.
  const suggested = stdout.split('\n').find((line) => line.includes('--event'));
  const sent = await startProgram('/bin/sh', ['-c', suggested], { cwd }).ended;
  expect(sent.code, sent.stderr).toBe(0);
  await untilLoopsRun(cwd);
  await waitFor(async () => (await first.api('pull-requests')).items.length === 1);
  expect((await cli(cwd, 'pause', 'database-service')).code).toBe(0);
  expect(await addMessage(local.AMQP_URL)).toBe(0);

  if (process.platform === 'linux') {
    const addresses = listeningAddresses(first.processes().slice(1));
    // At least PostgreSQL, AMQP, distribution, epmd, Temporal and its Web UI.
    expect(addresses.length).toBeGreaterThanOrEqual(6);
    expect(addresses.filter((address) => !LOOPBACK_IN_HEX.test(address))).toEqual([]);
  }

  const rival = await cli(cwd, 'up');
  expect(rival.code).toBe(1);
  expect(rival.stderr).toContain(`already running in this folder, as process ${first.child.pid}`);

  // Killed alone, it leaves its services behind for the next start.
  const orphans = first.processes();
  await first.kill('SIGKILL');
  const second = await up(cwd);
  expect(orphans.filter(isRunning)).toEqual([]);
  expect(await addMessage(second.local.AMQP_URL)).toBe(1);

  // Killed with all its children, it leaves only stale files.
  for (const member of second.processes()) sendSignal(member, 'SIGKILL');
  await second.ended;
  const third = await up(cwd);
  for (const name of ['GITHUB_WEBHOOK_SECRET', 'ADMIN_TOKEN', 'DATABASE_URL', 'AMQP_URL']) {
    expect(third.local[name]).toBe(local[name]);
  }
  expect((await third.api('pull-requests')).items).toHaveLength(1);
  expect(await addMessage(third.local.AMQP_URL)).toBe(2);
  await waitFor(async () => /database-service +paused/.test((await cli(cwd, 'status')).stdout), {
    timeoutMs: 90_000,
  });

  const all = third.processes();
  const ended = await third.kill('SIGINT');
  expect(ended.code, ended.stderr).toBe(0);
  expect(all.filter(isRunning)).toEqual([]);
});

test('Ctrl-C during the start stops what had started', async () => {
  const cwd = createAwkwardFolder();
  const run = startCli(['up'], { cwd, env: { HOME, XDG_CACHE_HOME, ...ANY_PORTS } });
  await waitFor(() => existsSync(join(cwd, '.hookwarden', 'pids', 'rabbitmq.json')));
  const started = processTree(identify(run.child.pid));

  expect((await run.kill('SIGINT')).code).toBe(0);
  await waitFor(() => !started.some(isRunning));
});

test('a service with an address is not started, and its address is not copied', async () => {
  const { address, namespace } = await createNamespace();
  const run = await up(createAwkwardFolder(), {
    DATABASE_URL: await createDatabase({ migrated: false }),
    AMQP_URL: await createVhost(),
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: namespace,
    GITHUB_WEBHOOK_SECRET: 'my own',
  });
  expect(run.processes()).toHaveLength(1);
  expect(run.local).not.toHaveProperty('DATABASE_URL');
  expect(run.local).not.toHaveProperty('GITHUB_WEBHOOK_SECRET');
  expect(run.output.stdout).toContain('your own GITHUB_WEBHOOK_SECRET');
  expect((await run.kill('SIGTERM')).code).toBe(0);
});

test.each(['PORT', 'ADMIN_PORT'])('a taken %s is named before anything starts', async (name) => {
  const server = createServer().listen(0, '127.0.0.1');
  onFinished(() => server.close());
  await once(server, 'listening');
  const { port } = server.address();

  const env = { ...ANY_PORTS, HOST: '127.0.0.1', [name]: String(port) };
  const { code, stderr } = await startCli(['up'], { cwd: createAwkwardFolder(), env }).ended;
  expect(code).toBe(1);
  expect(stderr).toBe(`Port ${port} is taken. Free it, or set ${name} to another.\n`);
});

test.each([
  ['PORT=many', '.env:1: PORT'],
  ['TEMPORAL_API_KEY=key', 'the local Temporal has no TLS'],
])('%s is refused before anything is made', async (line, message) => {
  const cwd = createAwkwardFolder();
  writeFileSync(join(cwd, '.env'), line);
  const { code, stderr } = await cli(cwd, 'up');
  expect(code).toBe(2);
  expect(stderr).toContain(message);
  expect(readdirSync(cwd)).toEqual(['.env']);
});

test('with no programs and no installer, one message lists the ways out', async () => {
  const env = { ...ANY_PORTS, PATH: '', XDG_CACHE_HOME: createCacheHome() };
  const { code, stderr } = await startCli(['up'], { cwd: createAwkwardFolder(), env }).ended;
  expect(code).toBe(2);
  expect(stderr).toMatch(/^Found no usable .*Temporal.*micromamba.*PATH.*docker compose up\n$/s);
});
