import { chmodSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError } from '../../platform/errors.js';
import { stopOrphans } from './child.js';
import { tryLock } from './lock.js';
import type { Host } from './programs/programs.js';
import { openStackState, type StackState } from './stack-state.js';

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

function makePrivate(path: string): void {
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
