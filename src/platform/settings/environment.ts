import { parseDotenv, type Variable } from './dotenv.js';
import { readTextFile } from './text-file.js';

export const LOCAL_DIRECTORY = '.hookwarden';
/** What `hookwarden up` started or generated. It lets other commands in the folder find that stack. */
export const LOCAL_ENVIRONMENT_FILE = `${LOCAL_DIRECTORY}/local.env`;

/** This process's own variables, to pass on to a child. */
export function inheritedEnvironment(): Record<string, string | undefined> {
  return { ...process.env };
}

export function readEnvironmentFile(path: string): Map<string, Variable> {
  return parseDotenv(readTextFile(path) ?? '', path);
}

/**
 * The process wins over `.env`, and `.env` over the local stack. An empty value counts as unset.
 * With `local: false`, only what the user set.
 */
export function readVariables({ local = true } = {}): Map<string, Variable> {
  const layers = [
    ...(local ? readEnvironmentFile(LOCAL_ENVIRONMENT_FILE) : []),
    ...readEnvironmentFile('.env'),
    ...Object.entries(process.env).map(
      ([name, value = '']) => [name, { value, origin: 'environment' }] as const,
    ),
  ];
  return new Map(layers.filter(([, { value }]) => value.trim() !== ''));
}

/** Unsets every other variable of this process. Drivers read some by themselves, such as `PGOPTIONS`. */
export function forgetEnvironment(keep: object): void {
  for (const name of Object.keys(process.env)) {
    if (!Object.hasOwn(keep, name)) Reflect.deleteProperty(process.env, name);
  }
}
