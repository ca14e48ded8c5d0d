import { InvalidArgumentError } from 'commander';

/** Collects each `--permission name:level`. */
export function addPermission(
  text: string,
  before: Record<string, string> = {},
): Record<string, string> {
  const [, name, level] = /^([a-z_-]+):(read|write|admin)$/.exec(text) ?? [];
  if (!name || !level)
    throw new InvalidArgumentError('It must be like contents:write or pull_requests:read.');
  return { ...before, [name.replaceAll('-', '_')]: level };
}
