import { chownSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { SECOND } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import { finish, startChild } from '../child.js';
import { LOOPBACK } from '../ports.js';
import { readIfPresent, writePrivateFile } from '../private-files.js';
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
import { accessTo, chownRecursively, majorVersion, postgresUser } from './postgres-user.js';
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

  async function initialise(signal: AbortSignal): Promise<void> {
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
