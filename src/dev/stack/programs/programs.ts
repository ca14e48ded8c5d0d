import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

export type Variables = Record<string, string | undefined>;

/** What finding, installing and running a program needs from its caller. */
export interface Host {
  environment: Variables;
  /** Takes one line of progress, meant for a person. */
  report: (message: string) => void;
  /** Gives up a start that is under way. */
  signal?: AbortSignal;
}

const HARMLESS_VARIABLES = /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|(DY)?LD_LIBRARY_PATH)$/;

/**
 * The variables that a child may see. Listing them keeps out our secrets, and also the `PG…`,
 * `RABBITMQ_…` and `TEMPORAL_…` settings that the user meant for another server.
 */
export function childEnvironment(environment: Variables, also?: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment).filter(
      (entry): entry is [string, string] =>
        entry[1] !== undefined && (HARMLESS_VARIABLES.test(entry[0]) || !!also?.test(entry[0])),
    ),
  );
}

export function searchPath(environment: Variables): string[] {
  return (environment.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((entry) => resolve(entry));
}

export function findPrograms(name: string, directories: string[]): string[] {
  return directories.map((directory) => join(directory, name)).filter(isProgram);
}

/** The directory that a program really lives in, beside the others of its package. */
export function realDirectoryOf(program: string): string {
  return resolve(realpathSync(program), '..');
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
