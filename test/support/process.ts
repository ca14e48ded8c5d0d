import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onFinished } from './services.js';
import { waitFor } from './wait.js';

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** A folder with these files, removed when the test ends. */
export function createFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'hookwarden-test-'));
  onFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

/** Starts a program with only the given variables. It is killed when the test ends. */
export function startProgram(program, args, { cwd, env = {}, stdin = 'ignore' }) {
  const child = spawn(program, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, ...env },
    stdio: [stdin, 'pipe', 'pipe'],
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const ended = once(child, 'close').then(([code]) => ({
    code,
    ...output,
    json: () => JSON.parse(output.stdout),
  }));
  const kill = (signal = 'SIGKILL') => {
    child.kill(signal);
    return ended;
  };
  onFinished(kill);

  return { child, output, ended, kill, ...readLogs(output) };
}

export function readLogs(output) {
  const logs = () =>
    output.stderr
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  /** The first log line whose message has this text, or that passes this test. */
  const logged = (match) =>
    waitFor(() =>
      logs().find(typeof match === 'string' ? ({ msg }) => msg?.includes(match) : match),
    ).catch((cause) => {
      throw new Error(`No log line matched ${match}. It wrote:\n${output.stderr}`, { cause });
    });
  return { logs, logged };
}

export const startCli = (args, options) => startProgram(process.execPath, [CLI, ...args], options);
