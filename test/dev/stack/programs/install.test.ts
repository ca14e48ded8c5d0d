import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cacheDirectory } from '../../../../src/dev/stack/programs/cache.js';
import { install, installedPrograms } from '../../../../src/dev/stack/programs/install.js';
import { UsageError } from '../../../../src/platform/errors.js';
import { waitFor } from '../../../support/wait.js';
import { createCacheHome, createHost, createSandbox } from '../sandbox.js';

const EXAMPLE = { title: 'Example', name: 'example', major: 7 };

/** A stand-in for conda that notes its calls. `$4` is the prefix, and `$HOME` the sandbox. */
function withInstaller(script) {
  const home = createCacheHome();
  const lines = [
    '#!/bin/sh',
    'PATH=/usr/bin:/bin',
    'echo "$@" >> "$HOME/calls"',
    'mkdir -p "$4/bin"',
  ];
  writeFileSync(join(home, 'conda'), [...lines, script].join('\n'), { mode: 0o755 });
  const host = createHost({ PATH: home, HOME: home, XDG_CACHE_HOME: home });
  const calls = () => readFileSync(join(home, 'calls'), 'utf8').trim().split('\n');
  return { home, host, calls, programs: installedPrograms(EXAMPLE, host.environment) };
}

test('two installs at once run the installer once, on conda-forge alone', async () => {
  const { home, host, calls } = withInstaller('until [ -e "$HOME/go" ]; do sleep 0.05; done');
  const both = Promise.all([install([EXAMPLE], host), install([EXAMPLE], host)]);
  await waitFor(() => host.reports.some((line) => line.startsWith('Waiting for process')));
  writeFileSync(join(home, 'go'), '');
  await both;

  expect(calls()).toEqual([
    expect.stringMatching(/example=7 --override-channels --channel conda-forge$/),
  ]);
});

test('an install that failed halfway says why, and is redone from nothing', async () => {
  const { home, host, programs } = withInstaller(
    '[ -e "$HOME/online" ] || { touch "$4/bin/half"; echo no network; exit 1; }',
  );
  await expect(install([EXAMPLE], host)).rejects.toThrow(/Installing Example failed.*no network/s);
  expect(existsSync(join(programs, 'half'))).toBe(true);

  writeFileSync(join(home, 'online'), '');
  await install([EXAMPLE], host);
  expect(existsSync(programs)).toBe(true);
  expect(existsSync(join(programs, 'half'))).toBe(false);
});

test('a long install shows progress, and can be given up', async () => {
  const { host } = withInstaller('echo Downloading erlang; exec sleep 600');
  const giveUp = new AbortController();
  const installing = install([EXAMPLE], { ...host, signal: giveUp.signal });
  await waitFor(() => host.reports.some((line) => line.includes('Downloading erlang')));
  giveUp.abort();
  await expect(installing).rejects.toMatchObject({ name: 'AbortError' });
});

test('with no installer, one message lists the ways out', async () => {
  const host = createHost({ PATH: '', XDG_CACHE_HOME: createCacheHome() });
  const error = await install([EXAMPLE], host).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(/Example.*micromamba.*PATH.*DATABASE_URL.*docker compose/s);
});

test('the cache avoids a path with a space, which RabbitMQ cannot run from', () => {
  const home = join(createCacheHome(), 'Jo Smith');
  expect(cacheDirectory({ HOME: home, XDG_CACHE_HOME: home })).not.toContain(' ');
});

test("only root's cache avoids a private directory, which PostgreSQL's user could not enter", () => {
  const home = createSandbox('/tmp');
  expect(cacheDirectory({ XDG_CACHE_HOME: home }).startsWith(home)).toBe(process.getuid() !== 0);
});
