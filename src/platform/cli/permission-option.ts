import { InvalidArgumentError } from 'commander';
import { permissionMistake } from '../github/permissions.js';

/** Collects each `--permission name:level`. */
export function addPermission(
  text: string,
  before: Record<string, string> = {},
): Record<string, string> {
  const [, typed, level] = /^([a-z_-]+):([a-z]+)$/.exec(text.toLowerCase()) ?? [];
  if (!typed || !level)
    throw new InvalidArgumentError('It must be like contents:write or pull_requests:read.');
  const name = typed.replaceAll('-', '_');
  const mistake = permissionMistake(name, level);
  if (mistake !== undefined) throw new InvalidArgumentError(mistake);
  return { ...before, [name]: level };
}
