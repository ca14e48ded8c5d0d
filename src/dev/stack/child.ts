import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../platform/duration.js';
import { parseJson } from '../../platform/text/raw-json.js';
import { readIfPresent } from '../../platform/private-files.js';
import {
  identify,
  isRunning,
  processTree,
  sendSignal,
  type ProcessIdentity,
} from '../../platform/process-table.js';

export interface ChildSpec {
  /** Names its log and its record. */
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  /** The signal that asks for a clean and prompt exit. */
  stopSignal: NodeJS.Signals;
  user?: { uid: number; gid: number };
  /** A directory that the child finds open as descriptor 3. */
  openDirectory?: string;
}

export type Child = Awaited<ReturnType<typeof startChild>>;

interface ChildRecord extends ProcessIdentity {
  stopSignal: NodeJS.Signals;
}

const STOP_GRACE_MS = 20 * SECOND;
const POLL_MS = 25;
// Short enough to come through `describeError` whole.
const LOG_TAIL_CHARS = 700;

const running = new Set<ChildRecord>();
function stopAllOnCrash() {
  for (const record of running) sendSignal(record, record.stopSignal);
}

/**
 * Starts a program in a session of its own, so that the terminal's Ctrl-C reaches only us and we
 * choose the order of stopping. It is recorded under `directory` for `stopOrphans`.
 */
export async function startChild(directory: string, spec: ChildSpec) {
  const { name, command, args, env, cwd, user, stopSignal, openDirectory } = spec;
  const recordFile = join(directory, 'pids', `${name}.json`);
  const logFile = join(directory, 'logs', `${name}.log`);
  for (const folder of ['pids', 'logs']) mkdirSync(join(directory, folder), { recursive: true });
  if (existsSync(logFile)) renameSync(logFile, `${logFile}.previous`);

  // A file and not a pipe: an orphan must be able to go on writing.
  const log = openSync(logFile, 'a', 0o600);
  const opened = openDirectory === undefined ? [] : [openSync(openDirectory, 'r')];
  const child = spawn(command, args, {
    ...user,
    env,
    cwd,
    detached: true,
    stdio: ['ignore', log, log, ...opened],
  });
  for (const descriptor of [log, ...opened]) closeSync(descriptor);
  const { pid } = child;
  if (pid === undefined) {
    const [cause] = (await once(child, 'error')) as [Error];
    throw new Error(`Cannot run ${command}`, { cause });
  }

  const record = { pid, startedAt: identify(pid)?.startedAt ?? '', stopSignal };
  writeFileSync(recordFile, JSON.stringify(record));
  if (!process.listeners('exit').includes(stopAllOnCrash)) process.on('exit', stopAllOnCrash);
  running.add(record);
  const exited = new Promise<number | NodeJS.Signals>((resolve) => {
    child.once('exit', (code, signal) => {
      running.delete(record);
      rmSync(recordFile, { force: true });
      resolve(signal ?? code ?? 1);
    });
  });

  return {
    pid,
    logFile,
    /** Resolves to its exit code, or to the signal that ended it. */
    exited,
    /** Sends a signal to the process and all its descendants. */
    signal: (signal: NodeJS.Signals) =>
      processTree(record).forEach((member) => sendSignal(member, signal)),
    /** Asks it to stop, and kills it if it will not. */
    async stop() {
      await Promise.all([stopTree(record), exited]);
    },
    async kill() {
      await Promise.all([killAll(processTree(record)), exited]);
    },
  };
}

/** Runs a program to its end. If it fails, the error holds the end of its log. */
export async function finish(child: Child, what: string, signal?: AbortSignal): Promise<void> {
  const abort = () => void child.stop();
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();
  const exit = await child.exited;
  signal?.removeEventListener('abort', abort);
  signal?.throwIfAborted();
  if (exit !== 0) throw new Error(`${what} failed (${describeExit(exit)}). ${logTail(child)}`);
}

/** Stops what a killed owner of `directory` left running, and returns how many programs that was. */
export async function stopOrphans(directory: string): Promise<number> {
  const folder = join(directory, 'pids');
  const files = existsSync(folder) ? readdirSync(folder).map((file) => join(folder, file)) : [];
  const orphans = files.flatMap(readRecord).filter(isRunning);
  await Promise.all(orphans.map(stopTree));
  for (const file of files) rmSync(file, { force: true });
  return orphans.length;
}

export function describeExit(exit: number | NodeJS.Signals): string {
  return typeof exit === 'number' ? `exit code ${exit}` : exit;
}

export function logLines({ logFile }: Child): string[] {
  return (readIfPresent(logFile) ?? '').split(/[\r\n]+/).filter((line) => line.trim() !== '');
}

export function logTail(child: Child): string {
  return `The end of ${child.logFile}:\n${logLines(child).join('\n').slice(-LOG_TAIL_CHARS)}`;
}

function readRecord(file: string): ChildRecord[] {
  // A power cut may have cut it short, and then it also ended the process.
  const record = parseJson(readIfPresent(file) ?? '') as ChildRecord | undefined;
  return record ? [record] : [];
}

async function stopTree(record: ChildRecord) {
  const tree = processTree(record);
  // A frozen process would not handle the signal.
  for (const member of tree) sendSignal(member, 'SIGCONT');
  sendSignal(record, record.stopSignal);
  await untilEnded([record], STOP_GRACE_MS);
  await killAll([...tree, ...processTree(record)]);
}

async function killAll(processes: ProcessIdentity[]) {
  for (const member of processes) sendSignal(member, 'SIGKILL');
  await untilEnded(processes, STOP_GRACE_MS);
}

async function untilEnded(processes: ProcessIdentity[], limitMs: number) {
  const deadline = Date.now() + limitMs;
  while (processes.some(isRunning) && Date.now() < deadline) await sleep(POLL_MS);
}
