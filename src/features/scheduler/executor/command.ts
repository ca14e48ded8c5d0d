import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { pause } from '../../../platform/deadline.js';
import { describeDuration, SECOND } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import { packagePath } from '../../../platform/package.js';
import { emptyResult, type CommandResult } from '../rules/result.js';
import type { Command } from '../rules/task.js';
import { followStarted } from './started.js';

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
/** How long a background child may go on after the command has exited. A daemon needs a moment to leave. */
const LINGER_MS = SECOND;
const POLL_MS = 25;
const KILL_ENTRY = packagePath('dist/features/scheduler/executor/kill-entry.js');

/*
 * Leads the command's session. Descriptor 3 is a socket to the executor: the exit code and then a dot
 * go out on it, and its end, which even `kill -9` brings about, makes the guard kill all that was started.
 * The `cat`s give the command real pipes, since /dev/stdin and /dev/stderr cannot be opened on Node's
 * sockets. All but the command outlive SIGTERM, so that it can still write as it cleans up.
 */
const WRAPPER = `
trap : TERM
hookwarden_node=$1 hookwarden_kill=$2
shift 2
guard() {
  trap '' TERM HUP INT
  read -r _ <&3
  NODE_OPTIONS= "$hookwarden_node" "$hookwarden_kill" $$
  kill -s KILL 0
}
guard &
command -p cat |
  { trap : TERM; (exec "$@") 2>&1 3>&-; echo "$?" >&3; } |
  { trap '' TERM; command -p cat; }
trap '' TERM PIPE
kill -s KILL "$!"
wait
echo . >&3
guard`;

/** Runs a command to its end, and leaves nothing that it started but a daemon. It never throws. */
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
  const child = spawn(
    '/bin/sh',
    ['-c', WRAPPER, 'hookwarden', process.execPath, KILL_ENTRY, ...words],
    {
      cwd: request.directory,
      env: request.env,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
    },
  );
  await once(child, 'spawn');
  const [stdin, stdout, , control] = child.stdio as [Writable, Readable, null, Readable, undefined];
  // A command need not read its input.
  stdin.on('error', () => undefined).end(request.input);
  const tail = keepTail(stdout, request.outputBytes);

  const timers: NodeJS.Timeout[] = [];
  const started = followStarted(child.pid as number);
  const kill = () => started.signal('SIGKILL');
  const killIn = (ms: number) => timers.push(setTimeout(kill, ms));
  let exit: { code: number; atMs: number } | undefined;
  let cut: Pick<CommandResult, 'outcome' | 'detail'> | undefined;
  function cutOff(outcome: CommandResult['outcome'], detail: string, graceMs = killAfterMs) {
    if (!exit && !cut) {
      cut = { outcome, detail };
      started.signal('SIGTERM');
    }
    killIn(graceMs);
  }
  control
    .on('error', () => undefined)
    .on('data', (lines: Buffer) => {
      const [code] = /\d+/.exec(lines.toString()) ?? [];
      if (code !== undefined) exit = { code: Number(code), atMs: performance.now() };
      const isOutputClosed = lines.includes('.');
      if (!cut || isOutputClosed) killIn(LINGER_MS);
      if (isOutputClosed) endOnceAlone();
    });
  function endOnceAlone(): void {
    if (started.remain()) timers.push(setTimeout(endOnceAlone, POLL_MS));
    else kill();
  }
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
  child.once('exit', kill);

  await once(child, 'close');
  timers.forEach(clearTimeout);
  // Or the next run could overlap what is still dying.
  for (let waitedMs = 0; waitedMs < LINGER_MS && started.remain(); waitedMs += POLL_MS) {
    kill();
    await pause(POLL_MS);
  }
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
