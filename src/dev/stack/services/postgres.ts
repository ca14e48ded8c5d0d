import { spawnSync } from 'node:child_process';
import { chownSync, existsSync, lchownSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { SECOND } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import { finish, startChild, type ChildSpec } from '../child.js';
import { LOOPBACK } from '../ports.js';
import { readIfPresent, writePrivateFile } from '../../../platform/private-files.js';
import type { CondaPackage } from '../programs/install.js';
import {
  childEnvironment,
  findPrograms,
  isProgram,
  realDirectoryOf,
  searchPath,
  type Host,
  type Variables,
} from '../programs/programs.js';
import type { StackDirectory } from '../stack-directory.js';
import type { ServiceSpec } from './service.js';

export const POSTGRES: CondaPackage = { title: 'PostgreSQL', name: 'postgresql', major: 18 };

const OLDEST_MAJOR = 15;
const DEBIAN_VERSIONS = '/usr/lib/postgresql';
const ROLE = 'hookwarden';

/** The directory of a PostgreSQL that can read the data, or undefined if ours is to be installed. */
export function findPostgres(directory: string, environment: Variables): string | undefined {
  const user = postgresUser();
  const debian = (existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN_VERSIONS, version, 'bin'));
  const folder = join(directory, 'postgres');
  const dataMajor = Number(readIfPresent(join(folder, 'data', 'PG_VERSION')) ?? 0);

  const found = findPrograms('postgres', [...searchPath(environment), ...debian])
    .map(realDirectoryOf)
    .filter((home) => isProgram(join(home, 'initdb')))
    .find((home) => {
      const major = majorVersion(join(home, 'postgres'), user, childEnvironment(environment)) ?? 0;
      return dataMajor ? major === dataMajor : major >= OLDEST_MAJOR;
    });
  if (found !== undefined || !dataMajor || dataMajor === POSTGRES.major) return found;
  throw new UsageError(
    `The data in ${folder} was made by PostgreSQL ${dataMajor}, which no other major version ` +
      `can read. Put PostgreSQL ${dataMajor} on the PATH, or move that folder away to start empty.`,
  );
}

/** `programs` is the directory of `postgres` and `initdb`. */
export async function postgresSpec(
  { path: directory, state }: StackDirectory,
  programs: string,
  options: { settings?: Record<string, string> },
  { environment }: Host,
): Promise<ServiceSpec<{ url: string }>> {
  const password = state.password('postgres');
  const port = await state.port('postgres');
  // The database that initdb makes. The whole server is ours, so it needs no second one.
  const url = `postgres://${ROLE}:${password}@${LOOPBACK}:${port}/postgres`;
  const folder = join(directory, 'postgres');
  const user = postgresUser();
  const { path, spec } = accessTo(folder, user);
  // A locale that the system lacks would stop both programs.
  const common = { ...spec, env: { ...childEnvironment(environment), LC_ALL: 'C' } };
  const settings = {
    listen_addresses: LOOPBACK,
    port: String(port),
    // No socket file, whose path could be at most 107 bytes long.
    unix_socket_directories: '',
    ...options.settings,
  };

  async function initialise(signal: AbortSignal) {
    const passwordFile = join(folder, 'password');
    writePrivateFile(passwordFile, password);
    if (user) chownSync(passwordFile, user.uid, user.gid);
    const initdb = await startChild(directory, {
      ...common,
      name: 'initdb',
      command: join(programs, 'initdb'),
      args: [
        `--pgdata=${path}/data`,
        `--username=${ROLE}`,
        `--pwfile=${path}/password`,
        '--auth=scram-sha-256',
        '--encoding=UTF8',
        '--locale=C',
      ],
      stopSignal: 'SIGTERM',
    });
    await finish(initdb, 'Creating the PostgreSQL data directory', signal);
    rmSync(passwordFile);
  }

  return {
    name: 'postgres',
    title: POSTGRES.title,
    ports: [port],
    details: { url },
    async prepare(signal) {
      if (user) chownRecursively(folder, user);
      if (!existsSync(join(folder, 'data'))) await initialise(signal);
      // Our last server is gone, but PostgreSQL would take a reused pid for it. Its shared memory
      // check still keeps a second server off the data.
      rmSync(join(folder, 'data', 'postmaster.pid'), { force: true });
    },
    server: {
      ...common,
      name: 'postgres',
      command: join(programs, 'postgres'),
      args: [
        ...['-D', `${path}/data`],
        ...Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${value}`]),
      ],
      // SIGTERM would wait for every client to leave.
      stopSignal: 'SIGINT',
    },
    async probe() {
      const client = new pg.Client({
        connectionString: url,
        connectionTimeoutMillis: 5 * SECOND,
        ssl: false,
      });
      client.on('error', () => undefined);
      await client.connect();
      await client.end();
    },
  };
}

export type User = NonNullable<ChildSpec['user']>;

/** Who runs PostgreSQL in place of root, which it refuses. Undefined for an ordinary user. */
function postgresUser(): User | undefined {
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
function accessTo(
  folder: string,
  user: User | undefined,
): { path: string; spec: Pick<ChildSpec, 'cwd' | 'user' | 'openDirectory'> } {
  return user === undefined
    ? { path: folder, spec: { cwd: folder } }
    : { path: '/proc/self/fd/3', spec: { cwd: '/', user, openDirectory: folder } };
}

/** Makes the user the owner of a new folder, or of one that root restored from a copy. */
function chownRecursively(folder: string, { uid, gid }: User) {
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

function majorVersion(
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
