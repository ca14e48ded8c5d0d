import { statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../platform/errors.js';
import { inheritedEnvironment } from '../../../platform/settings/environment.js';
import type { Config } from '../../../runtime/config.js';
import type { ScheduleSummary } from '../rules/project.js';
import { loadSchedule, type Schedule } from '../schedule-file/load.js';

const SELECTORS = /^(SCHEDULE_FILE|SCHEDULE_ENV|APP_ENV|HOOKWARDEN_ENV)$/;
const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_[A-Z]+|TZ|TMPDIR|SSH_AUTH_SOCK|XDG_[A-Z]+_(HOME|DIRS?)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;

function inherit(names: RegExp): Record<string, string> {
  const set = Object.entries(inheritedEnvironment()).filter(
    (entry): entry is [string, string] => names.test(entry[0]) && Boolean(entry[1]),
  );
  return Object.fromEntries(set);
}

/** The variables of this process that choose a project's file. */
export const ownSelectors = () => inherit(SELECTORS);

/** A broken file gives a summary with its problem, and no schedule. */
export function readProject(
  directory: string,
  selectors: Record<string, string>,
): { summary: ScheduleSummary; schedule?: Schedule } {
  try {
    const schedule = loadSchedule(directory, selectors);
    const tasks = schedule.tasks.map(({ id, rule, timezone }) => ({ id, rule, timezone }));
    return { schedule, summary: { file: schedule.file, problem: null, tasks } };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { summary: { file: null, problem: error.message, tasks: [] } };
  }
}

/**
 * A short list from the process, and the project's `.env`. That may have a DATABASE_URL of its own.
 * But if the file is also Hookwarden's, the variables that Hookwarden reads are left out.
 */
export function commandEnvironment(
  directory: string,
  projectEnv: Record<string, string>,
  { env, settings }: Config,
): Record<string, string> {
  const secret = env.GITHUB_WEBHOOK_SECRET;
  // A service manager may have loaded the file, for a process that runs in another folder.
  const isOurFile =
    isSameFile(join(directory, '.env'), '.env') ||
    (secret !== undefined && projectEnv.GITHUB_WEBHOOK_SECRET === secret);
  // Settings name variables too, under keys such as `urlEnv`.
  const named = JSON.stringify(settings);
  const isOurs = (name: string) =>
    Object.hasOwn(env, name) ||
    name.startsWith('HEALTHCHECKSIO_') ||
    named.includes(`Env":"${name}"`);
  const own = Object.entries(projectEnv).filter(([name]) => !(isOurFile && isOurs(name)));
  return { ...inherit(INHERITED), ...Object.fromEntries(own), ...ownSelectors() };
}

function isSameFile(...paths: [string, string]): boolean {
  const [one, other] = paths.map((path) => statSync(path, { throwIfNoEntry: false }));
  return one !== undefined && one.dev === other?.dev && one.ino === other.ino;
}
