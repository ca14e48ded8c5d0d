import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claimDirectory } from '../../../src/dev/stack/stack-directory.js';
import { startStack } from '../../../src/dev/stack/stack.js';
import { query } from '../../support/query.js';
import { onFinished } from '../../support/services.js';
import { waitFor } from '../../support/wait.js';
import { createHost, createSandbox } from './sandbox.js';

async function start(path, plan) {
  const host = createHost();
  const stack = await startStack(await claimDirectory(path, host.report), plan, host);
  onFinished(() => stack.stop());
  return { ...stack, reports: host.reports };
}

test('a service that dies is reported and comes back with its data', async () => {
  const { postgres, reports } = await start(createSandbox(), { postgres: {} });
  await query(postgres.url, 'CREATE TABLE kept AS SELECT 1 AS one');

  process.kill(postgres.pid(), 'SIGKILL');
  await waitFor(() => reports.includes('PostgreSQL is running again.'), { timeoutMs: 90_000 });
  expect(reports).toContain('PostgreSQL died (SIGKILL). Starting it again.');
  expect(await query(postgres.url, 'TABLE kept')).toEqual([{ one: 1 }]);
});

test('one service can be frozen, killed, started and wiped at the same address', async () => {
  const { postgres, reports } = await start(createSandbox(), { postgres: {} });
  await query(postgres.url, 'CREATE TABLE kept AS SELECT 1 AS one');

  postgres.signal('SIGSTOP');
  await expect(query(postgres.url, 'TABLE kept', 200)).rejects.toThrow('timeout');
  postgres.signal('SIGCONT');
  expect(await query(postgres.url, 'SHOW fsync')).toEqual([{ fsync: 'on' }]);

  await postgres.kill();
  await expect(query(postgres.url, 'TABLE kept')).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  await postgres.start();
  expect(await query(postgres.url, 'TABLE kept')).toEqual([{ one: 1 }]);

  await postgres.wipe();
  await postgres.start();
  await expect(query(postgres.url, 'TABLE kept')).rejects.toThrow('does not exist');
  expect(reports.join('\n')).not.toContain('died');
});

test('a first start that was cut short is begun again, and wants the password', async () => {
  const path = createSandbox();
  writeFileSync(join(path, 'stack.json'), '{"ports":{},"secrets":{"postgres":"right"}}');
  writeFileSync(join(path, 'postgres.first-start'), '');
  mkdirSync(join(path, 'postgres', 'data', 'half-made'), { recursive: true });

  const { postgres } = await start(path, { postgres: {} });
  expect(await query(postgres.url, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  const wrong = postgres.url.replace('right', 'wrong');
  await expect(query(wrong, 'SELECT 1')).rejects.toMatchObject({ code: '28P01' });
});

test('data of another PostgreSQL version is refused with the way out', async () => {
  const path = createSandbox();
  mkdirSync(join(path, 'postgres', 'data'), { recursive: true });
  writeFileSync(join(path, 'postgres', 'data', 'PG_VERSION'), '99\n');
  await expect(start(path, { postgres: {} })).rejects.toThrow('Put PostgreSQL 99 on the PATH');
});

test('a service that cannot start is explained by its log, and the others are stopped', async () => {
  const path = createSandbox();
  const plan = { postgres: { settings: { max_connections: 'many' } }, temporal: {} };
  await expect(start(path, plan)).rejects.toThrow(/PostgreSQL did not start.*max_connections/s);
  expect(readdirSync(join(path, 'pids'))).toEqual([]);
});
