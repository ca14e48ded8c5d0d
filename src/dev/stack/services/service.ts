import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { whenAborted } from '../../../platform/deadline.js';
import { describeDuration, MINUTE, SECOND } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import type { ServiceName } from '../../../runtime/health/report.js';
import { describeExit, logTail, startChild, type Child, type ChildSpec } from '../child.js';
import { removeDurably, writePrivateFile } from '../../../platform/private-files.js';
import type { Host } from '../programs/programs.js';

/** How to run one service, with its ports chosen. Its data goes in the folder of its name. */
export interface ServiceSpec<Details = unknown> {
  name: ServiceName;
  ports: number[];
  /** What its clients need to know. */
  details: Details;
  title: string;
  /** Runs before every start, when the service's folder exists and nothing uses it. */
  prepare?: (signal: AbortSignal) => Promise<void> | void;
  /** A program that the server needs beside it. */
  companion?: ChildSpec;
  server: ChildSpec;
  /** Throws until the server is ready for clients. */
  probe: (server: Child) => Promise<void>;
}

/** A service that is started again whenever it dies, unless `stop` or `kill` ended it. */
export type Service = ReturnType<typeof createService>;

// Long enough for a crash recovery on a slow disk. A server that exits is noticed at once.
const START_LIMIT_MS = 3 * MINUTE;
const PROBE_EVERY_MS = 100;
const MAX_RESTART_DELAY_MS = 30 * SECOND;

export function createService(directory: string, spec: ServiceSpec, host: Host) {
  const { name, title } = spec;
  const folder = join(directory, name);
  const firstStartMarker = join(directory, `${name}.first-start`);
  /** The server, then its companion. */
  let children: Child[] = [];
  let current: { ending: AbortController; ready: Promise<void>; done: Promise<void> } | undefined;

  async function endChildren(how: 'stop' | 'kill') {
    for (const child of children) await child[how]();
    children = [];
  }

  async function launch(signal: AbortSignal) {
    // None of the three recovers from a first start that was cut short. Such a folder holds
    // nothing of the user's, because the marker is removed before any client connects.
    if (!existsSync(folder) || existsSync(firstStartMarker)) {
      writePrivateFile(firstStartMarker, '');
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder, { mode: 0o700 });
    }
    await spec.prepare?.(signal);
    if (spec.companion) children = [await startChild(directory, spec.companion)];
    const server = await startChild(directory, spec.server);
    children.unshift(server);
    await untilReady(spec, server, children, signal);
    removeDurably(firstStartMarker);
  }

  async function keepAlive(signal: AbortSignal) {
    const ended = whenAborted(signal);
    for (;;) {
      const exit = await Promise.race([ended, ...children.map((child) => child.exited)]);
      if (exit === undefined) return;
      host.report(`${title} died (${describeExit(exit)}). Starting it again.`);
      if (!(await relaunch(signal))) return;
      host.report(`${title} is running again.`);
    }
  }

  async function relaunch(signal: AbortSignal): Promise<boolean> {
    for (let delayMs = SECOND / 2; ; delayMs = Math.min(2 * delayMs, MAX_RESTART_DELAY_MS)) {
      try {
        await endChildren('stop');
        await sleep(delayMs, undefined, { signal });
        await launch(signal);
        return true;
      } catch (error) {
        if (signal.aborted) return false;
        host.report(`${(error as Error).message}\nTrying again.`);
      }
    }
  }

  async function end(how: 'stop' | 'kill') {
    current?.ending.abort();
    await current?.done;
    // A server that is still making its folder has nothing to save, and may ignore a request.
    await endChildren(existsSync(firstStartMarker) ? 'kill' : how);
    current = undefined;
  }

  return {
    pid: () => children[0]?.pid,
    /** Resolves when clients can connect. */
    async start() {
      if (current === undefined) {
        const ending = new AbortController();
        const ready = launch(AbortSignal.any([ending.signal, host.signal ?? ending.signal]));
        const done = ready.then(() => keepAlive(ending.signal)).catch(() => undefined);
        current = { ending, ready, done };
      }
      try {
        await current.ready;
      } catch (error) {
        await end('stop');
        throw error;
      }
    },
    stop: () => end('stop'),
    kill: () => end('kill'),
    /** Signals all its processes: SIGSTOP freezes it, and SIGCONT resumes it. */
    signal: (signal: NodeJS.Signals) => children[0]?.signal(signal),
    /** Kills it and deletes its data. `start` then gives an empty service at the same address. */
    async wipe() {
      await end('kill');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

async function untilReady(
  { title, probe }: ServiceSpec,
  server: Child,
  children: Child[],
  signal: AbortSignal,
) {
  let earlyExit: string | undefined;
  for (const child of children) {
    void child.exited.then((exit) => (earlyExit ??= `(${describeExit(exit)}). ${logTail(child)}`));
  }
  const deadline = Date.now() + START_LIMIT_MS;
  for (;;) {
    try {
      await probe(server);
      return;
    } catch (cause) {
      if (Date.now() > deadline) {
        const waited = `${describeDuration(START_LIMIT_MS)} (${describeError(cause)})`;
        throw new Error(`${title} was not ready after ${waited}. ${logTail(server)}`, { cause });
      }
    }
    await sleep(PROBE_EVERY_MS, undefined, { signal });
    if (earlyExit !== undefined) throw new Error(`${title} did not start ${earlyExit}`);
  }
}
