import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { finish, startChild, stopOrphans } from '../../../src/dev/stack/child.js';
import { identify, isRunning, processTree } from '../../../src/platform/process-table.js';
import { childEnvironment } from '../../../src/dev/stack/programs/programs.js';
import { waitFor } from '../../support/wait.js';
import { createSandbox } from './sandbox.js';

const shell = (directory, script, command = '/bin/sh') =>
  startChild(directory, {
    name: 'example',
    command,
    args: ['-c', script],
    env: childEnvironment(process.env),
    cwd: directory,
    stopSignal: 'SIGTERM',
  });

test('an orphan is stopped with its descendants, even when frozen', async () => {
  const directory = createSandbox();
  const child = await shell(directory, 'sleep 600 & wait');
  const tree = await waitFor(() => {
    const found = processTree(identify(child.pid));
    return found.length === 2 && found;
  });
  child.signal('SIGSTOP');

  expect(await stopOrphans(directory)).toBe(1);
  expect(await child.exited).toBe('SIGTERM');
  expect(tree.filter(isRunning)).toEqual([]);
});

test('a process that has only the pid of a recorded one is left alone', async () => {
  const stranger = await shell(createSandbox(), 'exec sleep 600');
  const directory = createSandbox();
  mkdirSync(join(directory, 'pids'));
  const record = { pid: stranger.pid, startedAt: 'earlier', stopSignal: 'SIGKILL' };
  writeFileSync(join(directory, 'pids', 'postgres.json'), JSON.stringify(record));
  writeFileSync(join(directory, 'pids', 'cut-short.json'), '{"pi');

  expect(await stopOrphans(directory)).toBe(0);
  expect(identify(stranger.pid)).toBeDefined();
});

test('a failure is reported with its exit code and last words', async () => {
  const child = await shell(createSandbox(), 'echo disk is full >&2; exit 3');
  await expect(finish(child, 'Copying')).rejects.toThrow(
    /Copying failed \(exit code 3\).*is full/s,
  );
});

test('a program that cannot be run is named', async () => {
  await expect(shell(createSandbox(), '', '/no/such')).rejects.toThrow('Cannot run /no/such');
});

test('a child sees no secret and no setting meant for another server', () => {
  const environment = { PATH: '/bin', ADMIN_TOKEN: 'x', PGDATA: '/x', TEMPORAL_API_KEY: 'x' };
  expect(childEnvironment(environment)).toEqual({ PATH: '/bin' });
});
