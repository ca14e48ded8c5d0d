import { spawn } from 'node:child_process';
import { expect, test } from 'vitest';
import { runCommand } from '../../../../src/features/scheduler/executor/command.js';
import { createFolder } from '../../../support/process.js';
import { inFolder, isAlive } from '../../../support/projects.js';
import { waitFor } from '../../../support/wait.js';

function start(command, more = {}) {
  const directory = createFolder();
  const [cancel, shutdown] = [new AbortController(), new AbortController()];
  const ended = runCommand({
    command,
    directory,
    env: { PATH: process.env.PATH },
    input: '',
    timeoutMs: 60_000,
    killAfterMs: 60_000,
    outputBytes: 1024,
    cancel: cancel.signal,
    shutdown: shutdown.signal,
    ...more,
  });
  return { ended, cancel, shutdown, ...inFolder(directory) };
}

test.each([
  ['echo a; echo b > /dev/stderr; echo c', { outcome: 'succeeded', output: 'a\nb\nc\n' }],
  ['exit 3', { outcome: 'failed', exitCode: 3, detail: 'exited with code 3' }],
  [['echo', '$HOME; `id`'], { exitCode: 0, output: '$HOME; `id`\n' }],
  [['./missing'], { exitCode: 127, output: expect.stringContaining('./missing') }],
  ['kill -s KILL $$', { outcome: 'failed', exitCode: 137 }],
  ['kill -s KILL 0', { outcome: 'failed', exitCode: null, detail: 'was killed' }],
  ['sleep 0 & wait; cat', { outcome: 'succeeded', output: '' }],
])('the command %j ends as %j', async (command, result) => {
  expect(await start(command).ended).toMatchObject(result);
});

test('a command may read all of its input, or none', async () => {
  const input = 'x'.repeat(256 * 1024);
  expect((await start('wc -c < /dev/stdin', { input }).ended).output.trim()).toBe('262144');
  expect((await start('true', { input }).ended).outcome).toBe('succeeded');
});

test('a folder that has gone is a failure with its cause', async () => {
  const { detail } = await start('true', { directory: `${createFolder()}/gone` }).ended;
  expect(detail).toMatch(/could not be started.*ENOENT/);
});

test('only the end of a long output is kept, from a whole character on', async () => {
  const result = await start('yes é | head -n 1000000; printf "end"', { outputBytes: 8 }).ended;
  expect(result).toMatchObject({ output: '\né\nend', outputTruncated: true });
});

test('a background child that holds the output neither hangs the run nor outlives it', async () => {
  const run = start('sleep 600 & echo $! > child.pid; echo done');
  expect(await run.ended).toMatchObject({ outcome: 'succeeded', output: 'done\n' });
  const child = await run.pidOf('child');
  await waitFor(() => !isAlive(child));
});

test('a timeout ends the command', async () => {
  const { ended } = start('sleep 600', { timeoutMs: 100, killAfterMs: 500 });
  expect(await ended).toMatchObject({ outcome: 'timed_out', detail: 'timed out after 100ms' });
});

test('a cancelled command may clean up, and its children end too', async () => {
  const run = start(
    `trap 'echo tidy; exit 0' TERM; sh -c 'echo $$ > child.pid; exec sleep 600' & wait`,
  );
  const child = await run.pidOf('child');
  run.cancel.abort();
  expect(await run.ended).toMatchObject({ outcome: 'cancelled', output: 'tidy\n' });
  await waitFor(() => !isAlive(child));
});

test('a command that ignores SIGTERM is killed, and a shutdown records it as interrupted', async () => {
  const run = start(`trap '' TERM; sleep 600 & echo $! > child.pid; wait`, { killAfterMs: 100 });
  const child = await run.pidOf('child');
  run.shutdown.abort();
  expect(await run.ended).toMatchObject({ outcome: 'interrupted', exitCode: null });
  await waitFor(() => !isAlive(child));
});

const CHILD = `sh -c 'trap "" TERM; echo $$ > child.pid; exec sleep 600' > /dev/null 2>&1`;

test.each([
  `timeout 30m ${CHILD}`,
  `setsid ${CHILD}`,
  `bash -c 'set -m; "$@" & wait' - ${CHILD}`,
  `(timeout 30m ${CHILD} &); sleep 600`,
])('nothing of %s is left when its cancellation returns', async (command) => {
  const run = start(command, { killAfterMs: 100 });
  const child = await run.pidOf('child');
  run.cancel.abort();
  await run.ended;
  expect(isAlive(child)).toBe(false);
});

test('a child in a group of its own ends with a command that succeeds', async () => {
  const run = start(`timeout 30m ${CHILD} & until [ -s child.pid ]; do :; done`);
  expect((await run.ended).outcome).toBe('succeeded');
  expect(isAlive(await run.pidOf('child'))).toBe(false);
});

test('such a child ends with an executor that is killed', async () => {
  const directory = createFolder();
  const request = {
    command: `timeout 30m ${CHILD}`,
    directory,
    env: { PATH: process.env.PATH },
    input: '',
    timeoutMs: 600_000,
    outputBytes: 9,
  };
  const source = `const { runCommand } = await import('${new URL('../../../../dist/features/scheduler/executor/command.js', import.meta.url)}');
    const { signal } = new AbortController();
    await runCommand({ ...${JSON.stringify(request)}, cancel: signal, shutdown: signal });`;
  const executor = spawn(process.execPath, ['--input-type=module', '-e', source]);
  const child = await inFolder(directory).pidOf('child');
  executor.kill('SIGKILL');
  await expect.poll(() => isAlive(child)).toBe(false);
});

test('a daemon that is started as the manual says outlives its command', async () => {
  const run = start(`setsid sh -c 'sleep 600 > /dev/null 2>&1 & echo $! > daemon.pid'`);
  await run.ended;
  const daemon = await run.pidOf('daemon');
  expect(isAlive(daemon)).toBe(true);
  process.kill(daemon);
});
