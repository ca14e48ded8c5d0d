import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeDuration, SECOND } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import { finish, logLines, startChild, stopOrphans } from '../child.js';
import { tryLock } from '../lock.js';
import { cacheDirectory, openCache } from './cache.js';
import {
  childEnvironment,
  findPrograms,
  isProgram,
  searchPath,
  type Host,
  type Variables,
} from './programs.js';

/** A conda-forge package, held to one major version so that its data stays readable. */
export interface CondaPackage {
  title: string;
  name: string;
  major: number;
}

const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const INSTALLER_VARIABLES = /^(CONDA\w*|MAMBA\w*|XDG_\w+|SSL_\w+|\w+_PROXY|\w+_CA_BUNDLE|TMPDIR)$/i;
const PROGRESS_EVERY_MS = 3 * SECOND;
// A conda environment cannot be moved into place, so a last file says that it is whole.
const COMPLETE = '.complete';

export function installedPrograms(wanted: CondaPackage, environment: Variables): string {
  return join(prefixOf(wanted, environment), 'bin');
}

/** Installs those of the packages that the cache lacks. Any number of processes may call it at once. */
export async function install(packages: CondaPackage[], host: Host): Promise<void> {
  if (packages.length === 0) return;
  const { environment } = host;
  const cache = openCache(environment);
  const isMissing = (wanted: CondaPackage) =>
    !existsSync(join(prefixOf(wanted, environment), COMPLETE));
  if (!packages.some(isMissing)) return;

  const installer = findInstaller(environment);
  if (installer === undefined)
    throw new UsageError(missingProgramsMessage(packages.filter(isMissing)));

  const release = await waitForLock(cache, host);
  try {
    await stopOrphans(cache);
    for (const wanted of packages.filter(isMissing)) await installOne(installer, wanted, host);
  } finally {
    release();
  }
}

function prefixOf({ name, major }: CondaPackage, environment: Variables) {
  return join(cacheDirectory(environment), `${name}-${major}`);
}

function findInstaller(environment: Variables): string | undefined {
  const onPath = INSTALLERS.flatMap((name) => findPrograms(name, searchPath(environment)));
  // Their shell set-up often leaves only a function and one of these variables.
  const named = [environment.MAMBA_EXE, environment.CONDA_EXE];
  return onPath[0] ?? named.find((path) => path !== undefined && isProgram(path));
}

function missingProgramsMessage(missing: CondaPackage[]): string {
  const titles = new Intl.ListFormat('en').format(missing.map(({ title }) => title));
  return [
    `Found no usable ${titles}, and no micromamba, mamba or conda to install from. Do one of these:`,
    '  - Install micromamba, mamba or conda, and run this again.',
    '  - Put the programs on the PATH: postgres (15 or later) with initdb, rabbitmq-server, temporal.',
    '  - Set DATABASE_URL, AMQP_URL and TEMPORAL_ADDRESS to services that you already run.',
    '  - Run everything in containers: docker compose up',
  ].join('\n');
}

async function waitForLock(cache: string, { report, signal }: Host): Promise<() => void> {
  for (let reported = false; ; reported = true) {
    const lock = await tryLock(join(cache, 'lock'));
    if (lock.held) return lock.release;
    if (!reported)
      report(`Waiting for process ${lock.holderPid}, which is installing into ${cache}`);
    await sleep(SECOND, undefined, { signal });
  }
}

async function installOne(installer: string, wanted: CondaPackage, host: Host) {
  const { environment, report, signal } = host;
  const { title, name, major } = wanted;
  const prefix = prefixOf(wanted, environment);
  report(`Installing ${title} ${major} from conda-forge with ${basename(installer)} in ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });

  const create = ['create', '--yes', '--prefix', prefix, `${name}=${major}`];
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const child = await startChild(dirname(prefix), {
    name: `install-${name}`,
    command: '/bin/sh',
    args: ['-c', 'umask 022 && exec "$@"', 'sh', installer, ...create, ...channel],
    env: childEnvironment(environment, INSTALLER_VARIABLES),
    cwd: dirname(prefix),
    stopSignal: 'SIGTERM',
  });
  const startedAt = Date.now();
  const elapsed = () => describeDuration(Date.now() - startedAt);
  const progress = setInterval(() => {
    report(`  ${elapsed()}: ${logLines(child).at(-1)?.trim().slice(0, 80) ?? 'resolving'}`);
  }, PROGRESS_EVERY_MS);
  try {
    await finish(child, `Installing ${title}`, signal);
  } finally {
    clearInterval(progress);
  }
  writeFileSync(join(prefix, COMPLETE), '');
  report(`Installed ${title} in ${elapsed()}`);
}
