import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addProject } from '../../src/features/scheduler/store/registry.js';
import { createFolder } from './process.js';
import { waitFor } from './wait.js';

export const HOST = 'test-host';

/** A task that is due once, and not again while a test lasts. */
export const once = (id, command, more = {}) => ({ id, command, every_minutes: 999_983, ...more });

/** Writes its process id to `<name>.pid`, and runs until there is a file `<name>.go`. */
export const gated = (name) =>
  `echo $$ > ${name}.pid; until [ -e ${name}.go ]; do sleep 0.05; done`;

/** A registered project in a folder of its own. */
export async function createProject(db, name, schedule, { files = {}, host = HOST } = {}) {
  const text = typeof schedule === 'string' ? schedule : JSON.stringify(schedule);
  const directory = createFolder({ 'schedule.yaml': text, ...files });
  return { ...(await addProject(db, { name, directory, host })), ...inFolder(directory) };
}

export function inFolder(directory) {
  const path = (file) => join(directory, file);
  const read = (file) => (existsSync(path(file)) ? readFileSync(path(file), 'utf8') : '');
  return { path, read, pidOf: (name) => waitFor(() => Number(read(`${name}.pid`))) };
}

/** A zombie is dead: only its parent has yet to notice. */
export function isAlive(pid) {
  if (!existsSync('/proc/self')) return spawnSync('ps', ['-p', String(pid)]).status === 0;
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
