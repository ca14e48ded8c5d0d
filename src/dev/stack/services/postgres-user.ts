import { spawnSync } from 'node:child_process';
import { lchownSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../../platform/errors.js';
import type { ChildSpec } from '../child.js';
import { readIfPresent } from '../private-files.js';

export type User = NonNullable<ChildSpec['user']>;

/** Who runs PostgreSQL in place of root, which it refuses. Undefined for an ordinary user. */
export function postgresUser(): User | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const user = process.platform === 'linux' && (lookUp('postgres') ?? lookUp('nobody'));
  if (user) return user;
  throw new UsageError(
    'PostgreSQL does not run as root, and another user can stand in only on Linux with a ' +
      '"postgres" or "nobody" account. Run this as an ordinary user, or set DATABASE_URL.',
  );
}

/**
 * How PostgreSQL gets to its folder, and the path that it knows it by.
 *
 * The folders above are closed to the stand-in user, and stay so. Root opens this one folder and
 * the child inherits the descriptor, which Linux offers as a path that passes through no parent.
 */
export function accessTo(
  folder: string,
  user: User | undefined,
): { path: string; spec: Pick<ChildSpec, 'cwd' | 'user' | 'openDirectory'> } {
  return user === undefined
    ? { path: folder, spec: { cwd: folder } }
    : { path: '/proc/self/fd/3', spec: { cwd: '/', user, openDirectory: folder } };
}

/** Makes the user the owner of a new folder, or of one that root restored from a copy. */
export function chownRecursively(folder: string, { uid, gid }: User): void {
  if (statSync(folder).uid === uid) return;
  const chown = (path: string) => {
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (entry.isDirectory()) chown(join(path, entry.name));
      else lchownSync(join(path, entry.name), uid, gid);
    }
    lchownSync(path, uid, gid);
  };
  chown(folder);
}

/** The major version of a server program, if that user can run it. */
export function majorVersion(
  program: string,
  user: User | undefined,
  env: Record<string, string>,
): number | undefined {
  const result = spawnSync(program, ['--version'], { ...user, env, cwd: '/', encoding: 'utf8' });
  return result.status === 0 ? Number(/\d+/.exec(result.stdout)?.[0]) : undefined;
}

function lookUp(name: string): User | undefined {
  const accounts = (readIfPresent('/etc/passwd') ?? '').split('\n').map((line) => line.split(':'));
  const account = accounts.find(([login]) => login === name);
  return account && { uid: Number(account[2]), gid: Number(account[3]) };
}
