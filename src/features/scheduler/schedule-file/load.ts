import { lstatSync, statSync, type Stats } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeError, errorCode, UsageError } from '../../../platform/errors.js';
import { parseDotenv, type Variable } from '../../../platform/settings/dotenv.js';
import { readTextFile } from '../../../platform/settings/text-file.js';
import type { Task } from '../rules/task.js';
import { parseSchedule, type JobHandler } from './format.js';

export interface Schedule {
  /** An absolute path, or null for the built-in default, which has no tasks. */
  file: string | null;
  tasks: Task[];
  jobs: Map<string, JobHandler>;
  /** The project's `.env`. */
  projectEnv: Record<string, string>;
}

type LookUp = (name: string) => Variable | undefined;

export const MAX_FILE_KIB = 64;
const ENVIRONMENT_VARIABLES = ['SCHEDULE_ENV', 'APP_ENV', 'HOOKWARDEN_ENV'];
const SHORT_NAMES = new Map([
  ['production', 'prod'],
  ['staging', 'stage'],
  ['development', 'dev'],
  ['local', 'dev'],
]);

/** Chooses a project's file and reads it. Only a file that is absent gives way to the next. */
export function loadSchedule(
  directory: string,
  processEnv: Record<string, string | undefined>,
): Schedule {
  const folder = resolve(directory);
  const stats = inspect(folder);
  if (!stats?.isDirectory()) {
    const problem = stats ? 'is not a folder' : 'does not exist';
    throw new UsageError(`${folder}: ${problem}. Give the project's folder.`);
  }

  const envFile = join(folder, '.env');
  const variables = parseDotenv(readProjectFile(envFile) ?? '', envFile);
  const projectEnv = Object.fromEntries([...variables].map(([name, { value }]) => [name, value]));
  const lookUp: LookUp = (name) =>
    [{ value: processEnv[name] ?? '', origin: 'environment' }, variables.get(name)]
      .map((variable) => variable && { ...variable, value: variable.value.trim() })
      .find((variable) => variable?.value);

  const named = lookUp('SCHEDULE_FILE');
  for (const name of named ? [named.value] : [...environmentFiles(lookUp), 'schedule.yaml']) {
    const file = resolve(folder, name);
    const text = readProjectFile(file);
    if (text !== undefined) return { file, ...parseSchedule(text, file), projectEnv };
    if (named) {
      throw new UsageError(
        `${named.origin}: SCHEDULE_FILE names ${file}, which does not exist. Create it, or unset the variable.`,
      );
    }
  }
  return { file: null, tasks: [], jobs: new Map(), projectEnv };
}

function environmentFiles(lookUp: LookUp): string[] {
  for (const name of ENVIRONMENT_VARIABLES) {
    const variable = lookUp(name);
    if (!variable) continue;
    const { value, origin } = variable;
    if (!/^\w[\w.-]{0,63}$/.test(value)) {
      throw new UsageError(
        `${origin}: ${name} must be a name such as prod, of up to 64 letters, digits, "-", "_" or ".". To give a path, set SCHEDULE_FILE.`,
      );
    }
    const short = SHORT_NAMES.get(value.toLowerCase());
    const spellings = new Set(short ? [short] : [value.toLowerCase(), value]);
    return [...spellings].map((spelling) => `schedule.${spelling}.yaml`);
  }
  return [];
}

/** One thread reads every project's files, so none may block it, as a FIFO or a huge one would. */
function readProjectFile(path: string): string | undefined {
  const stats = inspect(path);
  if (!stats) return undefined;
  if (!stats.isFile()) {
    const kind = stats.isDirectory() ? 'a folder' : 'a pipe, a socket or a device';
    throw new UsageError(`${path}: is ${kind}. It must be a regular file.`);
  }
  if (stats.size > MAX_FILE_KIB * 1024) {
    throw new UsageError(`${path}: is over the limit of ${MAX_FILE_KIB} KiB. Make it shorter.`);
  }
  const text = readTextFile(path);
  if (text === undefined) throw new UsageError(`${path}: vanished while it was read. Try again.`);
  return text;
}

/** Undefined only if nothing has this name. A link that leads nowhere is a broken file. */
function inspect(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) && statSync(path);
  } catch (error) {
    throw new UsageError(
      errorCode(error) === 'ENOENT'
        ? `${path}: is a link to something that does not exist. Fix the link, or remove it.`
        : `${path}: cannot be read (${describeError(error)}).`,
    );
  }
}
