// What the benchmarks share: real services in a temporary folder, and the built product on them.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createLogger } from '../dist/platform/log.js';
import pg from 'pg';
import { openDatabase } from '../dist/platform/postgres/database.js';
import { connect } from '../dist/index.js';
import { claimDirectory } from '../dist/dev/stack/stack-directory.js';
import { startStack } from '../dist/dev/stack/stack.js';
import { WORKING_TREE } from '../scripts/releases.js';

const cliOf = (build) => join(build, 'dist/cli/main.js');
const log = createLogger('silent');

export const SECRET = 'bench-secret';
export const TOKEN = 'bench-token';
export const hardware = `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node.js ${process.versions.node}`;

/**
 * Runs `work` with fresh services at their default settings, and removes them afterwards. The
 * database has the schema of the build in the folder `schemaOf`.
 */
export async function withRig(work, { schemaOf = WORKING_TREE } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'hookwarden-bench-'));
  const directory = await claimDirectory(join(folder, 'stack'), console.error);
  const plan = { postgres: {}, rabbitmq: {}, temporal: {} };
  const stack = await startStack(directory, plan, {
    environment: process.env,
    report: () => undefined,
  });
  const env = {
    DATABASE_URL: stack.postgres.url,
    AMQP_URL: stack.rabbitmq.url,
    TEMPORAL_ADDRESS: stack.temporal.address,
    GITHUB_WEBHOOK_SECRET: SECRET,
    ADMIN_TOKEN: TOKEN,
    HOST: '127.0.0.1',
    PORT: '0',
    ADMIN_PORT: '0',
  };
  const db = openDatabase(env.DATABASE_URL, log, { queryTimeoutMs: 600_000 });
  const sdk = await connect({
    address: env.TEMPORAL_ADDRESS,
    namespace: 'default',
    taskQueue: 'hookwarden',
  });
  const programs = [];
  const track = (program) => (programs.push(program), program);

  /** Starts `serve`, `server` or `worker`. With `loops`, only those workers are enabled. */
  async function start(
    command,
    { settings = {}, loops, env: more = {}, build = WORKING_TREE } = {},
  ) {
    // A release refuses the section of a worker that it lacks.
    const { stdout } = await promisify(execFile)(process.execPath, [
      cliOf(build),
      'config',
      'schema',
    ]);
    const sections = Object.keys(JSON.parse(stdout).properties.workers.properties).map((name) => [
      name,
      { ...(loops && { enabled: loops.includes(name) }), ...settings.workers?.[name] },
    ]);
    writeFileSync(
      join(folder, 'hookwarden.yaml'),
      JSON.stringify({ ...settings, workers: Object.fromEntries(sections) }),
    );
    const program = track(startNode([cliOf(build), command], folder, { ...env, ...more }));
    const addresses = command === 'worker' ? {} : await program.logged('listening');
    if (command !== 'server') await program.logged('the loops are running');
    return { ...program, webhookUrl: addresses.webhookUrl, adminUrl: addresses.adminUrl };
  }

  const migrate = (build = WORKING_TREE) =>
    promisify(execFile)(process.execPath, [cliOf(build), 'migrate'], { cwd: folder, env });

  const cleanUp = async () => {
    await Promise.all(programs.map((program) => program.kill('SIGKILL')));
    for (const service of [stack.postgres, stack.rabbitmq, stack.temporal])
      service.signal('SIGCONT');
    await Promise.all([stack.postgres.stop(), stack.rabbitmq.kill(), stack.temporal.kill()]);
    rmSync(folder, { recursive: true, force: true });
  };
  for (const [signal, code] of Object.entries({ SIGINT: 130, SIGTERM: 143 }))
    process.once(signal, () => cleanUp().then(() => process.exit(code)));
  try {
    await migrate(schemaOf);
    return await work({ folder, stack, env, db, sdk, start, migrate, track });
  } finally {
    await Promise.all([db.close(), sdk.close()]);
    await cleanUp();
  }
}

/** For statements that refuse to run in a transaction, which `db` gives each one. */
export async function runAlone({ DATABASE_URL }, statement) {
  const client = new pg.Client(DATABASE_URL);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** A Node.js program that logs JSON lines on standard error. */
export function startNode(args, cwd, env) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let output = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (output += text));
  const ended = once(child, 'close');
  return {
    pid: child.pid,
    output: () => output,
    kill(signal = 'SIGTERM') {
      child.kill(signal);
      return ended;
    },
    logged: (message) =>
      until(`"${message}" in the log`, () => {
        if (child.exitCode !== null) throw new Error(`The program ended:\n${output}`);
        const line = output
          .split('\n')
          .slice(0, -1)
          .find((text) => text.includes(`"msg":"${message}"`));
        return line && JSON.parse(line);
      }).catch((error) => {
        throw new Error(`${error.message} Its log ends:\n${output.slice(-3000)}`);
      }),
  };
}

export async function until(what, check, { timeoutMs = 180_000, intervalMs = 50 } = {}) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(intervalMs)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Waited ${timeoutMs / 1000} s for ${what}.`);
}

export async function enabledLoops({ adminUrl }) {
  const headers = { authorization: `Bearer ${TOKEN}` };
  const { items } = await (await fetch(`${adminUrl}/api/v1/workers`, { headers })).json();
  return items.filter(({ enabled }) => enabled);
}

/** The processor time that a process has used so far. Linux only. */
export function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /, '')
    .split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** Resident memory. Linux only. */
export function memoryMiB(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name) => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)[1]) / 1024;
  return { now: field('VmRSS'), peak: field('VmHWM') };
}

/** Prints `[figure, measured, target, met]` rows, and makes the command fail if one is not met. */
export function printFigures(rows) {
  console.log(`\n${hardware}`);
  const width = (column) => Math.max(...rows.map((row) => row[column].length));
  for (const [figure, measured, target, met] of rows) {
    console.log(
      `${met ? 'ok  ' : 'FAIL'}  ${figure.padEnd(width(0))}  ${measured.padEnd(width(1))}  ${target}`,
    );
    if (!met) process.exitCode = 1;
  }
}
