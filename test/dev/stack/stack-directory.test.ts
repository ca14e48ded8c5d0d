import { once } from 'node:events';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tryLock } from '../../../src/dev/stack/lock.js';
import { claimDirectory, openStackState } from '../../../src/dev/stack/stack-directory.js';
import { freePort, onFinished } from '../../support/services.js';
import { createHost, createSandbox } from './sandbox.js';

const { report } = createHost();

test('a directory is private, and has one owner at a time', async () => {
  const path = join(createSandbox(), 'stack');
  mkdirSync(path, { mode: 0o755 });
  const first = await claimDirectory(path, report);
  expect(statSync(path).mode & 0o777).toBe(0o700);
  await expect(claimDirectory(path, report)).rejects.toThrow(`as process ${process.pid}`);

  first.release();
  await expect(claimDirectory(path, report)).resolves.toMatchObject({ path });
});

test('the lock of a dead process is taken over, although its pid is in use again', async () => {
  const path = createSandbox();
  writeFileSync(join(path, `${process.pid}_earlier_claim`), '');
  expect(await tryLock(path)).toMatchObject({ held: true });
});

test('secrets and ports are kept from one start to the next', async () => {
  const path = createSandbox();
  const read = async (state) => [state.password('postgres'), await state.port('postgres')];
  expect(await read(openStackState(path))).toEqual(await read(openStackState(path)));
  expect(statSync(join(path, 'stack.json')).mode & 0o777).toBe(0o600);
});

test('the usual port is given up while it is taken, and used again once it is free', async () => {
  const state = openStackState(createSandbox());
  const usual = await freePort();
  const server = createServer().listen(usual, '127.0.0.1');
  onFinished(() => server.close());
  await once(server, 'listening');
  expect(await state.port('temporal', usual)).not.toBe(usual);

  await once(server.close(), 'close');
  expect(await state.port('temporal', usual)).toBe(usual);
});

test('a lost or damaged state file is explained', () => {
  const path = createSandbox();
  mkdirSync(join(path, 'postgres'));
  expect(() => openStackState(path).password('postgres')).toThrow(/password .* is missing/);
  writeFileSync(join(path, 'stack.json'), '{');
  expect(() => openStackState(path)).toThrow('stack.json is damaged');
});
