import { Option } from 'commander';
import { UsageError } from '../platform/errors.js';
import { parseRepositoryName } from '../platform/github/repository-name.js';
import { closestWord } from '../platform/text/suggest.js';
import type { Config } from '../runtime/config.js';
import type { WorkerDefinition } from '../runtime/define-worker.js';

export const repositoryOption = () =>
  new Option(
    '--repository <owner/name>',
    'which loop of a per-repository worker; needed if the settings list several',
  );

/** With one repository in the settings, there is nothing to choose. */
export function chosenRepository(
  worker: WorkerDefinition,
  { settings }: Config,
  typed: string | undefined,
): string | undefined {
  const only = worker.scope === 'repository' && settings.repositories.length === 1;
  return typed ?? (only ? settings.repositories[0] : undefined);
}

/** The entry of `repositories` that was typed, if any was. */
export function listedRepository(
  { settings }: Config,
  typed: string | undefined,
): string | undefined {
  if (typed === undefined) return undefined;
  const name = parseRepositoryName(typed) ?? typed;
  if (settings.repositories.includes(name)) return name;
  const likely = closestWord(name, settings.repositories);
  const fix = likely ? `Did you mean "${likely}"?` : '`hookwarden plan` lists those that are.';
  throw new UsageError(`${JSON.stringify(typed)} is not in the setting \`repositories\`. ${fix}`);
}
