import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../../platform/errors.js';
import { parseJson } from '../../platform/text/raw-json.js';
import type { ServiceName } from '../../runtime/health/report.js';
import { stopOrphans } from './child.js';
import { tryLock } from './lock.js';
import { freePort } from './ports.js';
import { readIfPresent, writePrivateFile } from '../../platform/private-files.js';
import type { Host } from './programs/programs.js';

/** A stack's directory, which this process alone uses until it calls `release`. */
export interface StackDirectory {
  path: string;
  state: StackState;
  release: () => void;
}

const LOCK = 'lock';
const IGNORE_FILE = '.gitignore';

/**
 * Makes the directory if need be, locks it, and stops whatever a killed owner left running. With
 * `empty`, it then deletes the earlier data.
 */
export async function claimDirectory(
  directory: string,
  report: Host['report'],
  { command = 'up', empty = false } = {},
): Promise<StackDirectory> {
  const path = resolve(directory);
  makePrivate(path);
  const lock = await tryLock(join(path, LOCK));
  if (!lock.held) {
    throw new Error(
      `"hookwarden ${command}" is already running in this folder, as process ${lock.holderPid}. ` +
        'Use that one, or stop it first.',
    );
  }
  try {
    if ((await stopOrphans(path)) > 0)
      report('Stopped the services that the last run left behind.');
    for (const name of empty ? readdirSync(path) : []) {
      if (name !== LOCK && name !== IGNORE_FILE) rmSync(join(path, name), { recursive: true });
    }
    return { path, state: openStackState(path), release: lock.release };
  } catch (error) {
    lock.release();
    throw error;
  }
}

function makePrivate(path: string) {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new UsageError(`Run this in a folder that you can write to. Cannot make ${path}`, {
      cause,
    });
  }
  const { uid } = statSync(path);
  if (uid !== process.getuid?.()) {
    throw new UsageError(
      `${path} belongs to user ${uid}. Run this as that user, or take it over with "chown -R".`,
    );
  }
  chmodSync(path, 0o700);
  // The folder may be inside anyone's repository, and it holds secrets.
  writeFileSync(join(path, IGNORE_FILE), '*\n');
}

/** What a stack keeps from one start to the next, so that its addresses stay the same. */
export type StackState = ReturnType<typeof openStackState>;

const stateSchema = z.object({
  ports: z.record(z.string(), z.int().min(1).max(65_535)),
  secrets: z.record(z.string(), z.string()),
});

export function openStackState(directory: string) {
  const file = join(directory, 'stack.json');
  const { ports, secrets } = read(file);
  const save = () => writePrivateFile(file, `${JSON.stringify({ ports, secrets }, null, 2)}\n`);

  /** A random value that is made once. */
  function secret(name: string): string {
    const value = (secrets[name] ??= randomBytes(24).toString('hex'));
    save();
    return value;
  }

  return {
    secret,
    /** A free port: the usual one if there is one, else the one used last time, else any. */
    async port(name: string, usual?: number) {
      const port = await freePort(usual, ports[name]);
      ports[name] = port;
      save();
      return port;
    },
    password(service: ServiceName) {
      const folder = join(directory, service);
      if (secrets[service] === undefined && existsSync(folder)) {
        throw new UsageError(
          `The password for the data in ${folder} is missing from ${file}. ` +
            'Restore that file, or move the folder away to start empty.',
        );
      }
      return secret(service);
    },
  };
}

function read(file: string): z.infer<typeof stateSchema> {
  const text = readIfPresent(file);
  if (text === undefined) return { ports: {}, secrets: {} };
  const { data } = stateSchema.safeParse(parseJson(text));
  if (data) return data;
  throw new UsageError(
    `${file} is damaged. Restore it, or move its whole folder away to start empty.`,
  );
}
