import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { describeDuration, SECOND } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import { emptyResult, type CommandResult } from '../rules/result.js';
import type { Command } from '../rules/task.js';

export interface CommandRequest {
  command: Command;
  directory: string;
  env: Record<string, string>;
  input: string;
  timeoutMs: number;
  killAfterMs: number;
  outputBytes: number;
  cancel: AbortSignal;
  /** The executor is going away, and cannot wait for long. */
  shutdown: AbortSignal;
}

const SHUTDOWN_KILL_AFTER_MS = 1.5 * SECOND;
/** How long a background child may keep the output open after the command has exited. */
const LINGER_MS = SECOND;

/*
 * Leads the command's process group. Descriptor 3 is a socket to the executor: the exit code goes
 * out on it, and its end, which even `kill -9` brings about, makes the guard kill the group. The
 * `cat`s give the command real pipes, since /dev/stdin and /dev/stderr cannot be opened on Node's
 * sockets. All but the command outlive SIGTERM, so that it can still write as it cleans up.
 */
const WRAPPER = `
trap : TERM
(trap '' TERM HUP INT; read -r _ <&3; kill -s KILL 0) &
command -p cat |
  { trap : TERM; (exec "$@") 2>&1 3>&-; echo "$?" >&3; } |
  { trap '' TERM; command -p cat; }
kill -s KILL "$!"
wait
kill -s KILL 0`;

/** Runs a command to its end, and leaves nothing of its process group. It never throws. */
export async function runCommand(request: CommandRequest): Promise<CommandResult> {
  try {
    return await supervise(request);
  } catch (error) {
    return emptyResult('failed', `could not be started (${describeError(error)})`);
  }
}

async function supervise(request: CommandRequest): Promise<CommandResult> {
  const { command, timeoutMs, killAfterMs, cancel, shutdown } = request;
  const words = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
  const startedMs = performance.now();
  const child = spawn('/bin/sh', ['-c', WRAPPER, 'hookwarden', ...words], {
    cwd: request.directory,
    env: request.env,
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
  });
  await once(child, 'spawn');
  const [stdin, stdout, , control] = child.stdio as [Writable, Readable, null, Readable, undefined];
  // A command need not read its input.
  stdin.on('error', () => undefined).end(request.input);
  const tail = keepTail(stdout, request.outputBytes);

  const timers: NodeJS.Timeout[] = [];
  const killIn = (ms: number) => timers.push(setTimeout(signalGroup, ms, child.pid, 'SIGKILL'));
  let exit: { code: number; atMs: number } | undefined;
  let cut: Pick<CommandResult, 'outcome' | 'detail'> | undefined;
  function cutOff(outcome: CommandResult['outcome'], detail: string, graceMs = killAfterMs) {
    if (!exit && !cut) {
      cut = { outcome, detail };
      signalGroup(child.pid, 'SIGTERM');
    }
    killIn(graceMs);
  }
  control
    .on('error', () => undefined)
    .on('data', (line: Buffer) => {
      exit = { code: Number(line.toString()), atMs: performance.now() };
      if (!cut) killIn(LINGER_MS);
    });

  const onCancel = () => cutOff('cancelled', 'was cancelled');
  const onShutdown = () =>
    cutOff(
      'interrupted',
      'was interrupted as its executor stopped',
      Math.min(killAfterMs, SHUTDOWN_KILL_AFTER_MS),
    );
  const overdue = `timed out after ${describeDuration(timeoutMs)}`;
  timers.push(setTimeout(() => cutOff('timed_out', overdue), timeoutMs));
  shutdown.addEventListener('abort', onShutdown);
  cancel.addEventListener('abort', onCancel);
  if (shutdown.aborted) onShutdown();
  if (cancel.aborted) onCancel();
  // If something kills the leader alone, the rest must not go on unwatched.
  child.once('exit', () => signalGroup(child.pid, 'SIGKILL'));

  await once(child, 'close');
  timers.forEach(clearTimeout);
  shutdown.removeEventListener('abort', onShutdown);
  cancel.removeEventListener('abort', onCancel);
  return {
    outcome: exit?.code === 0 ? 'succeeded' : 'failed',
    detail: exit ? `exited with code ${exit.code}` : 'was killed',
    ...cut,
    exitCode: exit?.code ?? null,
    durationMs: Math.round((exit?.atMs ?? performance.now()) - startedMs),
    ...tail(),
  };
}

function signalGroup(leader: number | undefined, signal: NodeJS.Signals) {
  try {
    if (leader !== undefined) process.kill(-leader, signal);
  } catch {
    // The group has ended.
  }
}

function keepTail(stream: Readable, maxBytes: number) {
  let tail = Buffer.alloc(0);
  let outputTruncated = false;
  stream
    .on('error', () => undefined)
    .on('data', (chunk: Buffer) => {
      outputTruncated ||= tail.length + chunk.length > maxBytes;
      tail = Buffer.concat([tail, chunk.subarray(-maxBytes)]).subarray(-maxBytes);
    });
  return () => {
    // The cut may have gone through a character.
    const output = outputTruncated ? tail.toString().replace(/^\ufffd{1,3}/, '') : tail.toString();
    return { output, outputTruncated };
  };
}
