import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { errorCode } from './errors.js';

/** The system reuses a pid, but never with the same start time. */
export interface ProcessIdentity {
  pid: number;
  startedAt: string;
}

interface ProcessEntry extends ProcessIdentity {
  parentPid: number;
  groupId: number;
  /** Where `ps` does not tell, it is the group. */
  sessionId: number;
}

/** Who has this pid now. A zombie counts as gone: it holds no port and no file. */
export function identify(pid: number): ProcessIdentity | undefined {
  const [entry] = readTable(pid);
  return entry && { pid, startedAt: entry.startedAt };
}

export function isRunning({ pid, startedAt }: ProcessIdentity): boolean {
  return identify(pid)?.startedAt === startedAt;
}

/** A process and its descendants. A process group would miss PostgreSQL's, which each leave it. */
export function processTree(root: ProcessIdentity): ProcessIdentity[] {
  if (!isRunning(root)) return [];
  const table = readTable();
  const tree = [root];
  for (const { pid } of tree) tree.push(...table.filter((entry) => entry.parentPid === pid));
  return tree;
}

/** Does nothing if the process has ended, whoever has its pid now. */
export function sendSignal(target: ProcessIdentity, signal: NodeJS.Signals): void {
  try {
    if (isRunning(target)) process.kill(target.pid, signal);
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') throw error;
  }
}

// Small Linux images have no `ps`, and other systems have no /proc.
export function readTable(pid?: number): ProcessEntry[] {
  return process.platform === 'linux' ? readProc(pid) : readPs(pid);
}

function readProc(only?: number): ProcessEntry[] {
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  const pids = only === undefined ? readdirSync('/proc').map(Number).filter(Boolean) : [only];
  return pids.flatMap((pid) => {
    let stat: string;
    try {
      stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    } catch {
      return [];
    }
    // Fields are counted from the end of the program's name, which may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, parentPid, groupId, sessionId] = fields;
    const [threads, ticksSinceBoot = ''] = [Number(fields[17]), fields[19]];
    // A dying process shows as a zombie while its other threads still hold its ports.
    if (state === 'Z' && threads <= 1) return [];
    return [
      {
        pid,
        parentPid: Number(parentPid),
        groupId: Number(groupId),
        sessionId: Number(sessionId),
        startedAt: `${boot}.${ticksSinceBoot}`,
      },
    ];
  });
}

function readPs(only?: number): ProcessEntry[] {
  const selection = only === undefined ? ['-A'] : ['-p', String(only)];
  const { stdout } = spawnSync('/bin/ps', [...selection, '-o', 'pid=,ppid=,pgid=,state=,lstart='], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  return stdout.split('\n').flatMap((line) => {
    const [pid, parentPid, group, state, ...started] = line.trim().split(/\s+/);
    if (state === undefined || state.startsWith('Z')) return [];
    return [
      {
        pid: Number(pid),
        parentPid: Number(parentPid),
        groupId: Number(group),
        sessionId: Number(group),
        startedAt: started.join('.'),
      },
    ];
  });
}
