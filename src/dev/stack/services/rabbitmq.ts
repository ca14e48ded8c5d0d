import { realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { connect } from 'amqplib';
import { SECOND } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import { LOOPBACK } from '../ports.js';
import { writePrivateFile } from '../../../platform/private-files.js';
import { plainPath } from '../programs/cache.js';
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

export const RABBITMQ: CondaPackage = { title: 'RabbitMQ', name: 'rabbitmq-server', major: 4 };

// The `rabbitmq-server` that Debian puts on the PATH only runs the system's broker, as its user.
const DEBIAN_WRAPPER = '/usr/sbin/rabbitmq-server';
const DEBIAN_PROGRAMS = '/usr/lib/rabbitmq/bin';
const USER = 'hookwarden';

export function findRabbitmq(environment: Variables): string | undefined {
  const found = findPrograms('rabbitmq-server', [...searchPath(environment), DEBIAN_PROGRAMS]).find(
    (program) => realpathSync(program) !== DEBIAN_WRAPPER,
  );
  return found && dirname(found);
}

/** The environment of the broker. With it, `rabbitmqctl` reaches this broker too. */
function rabbitmqEnvironment(
  directory: string,
  programs: string,
  ports: { distribution: number; epmd: number },
  environment: Variables,
): Record<string, string> {
  const folder = join(plainPath(directory, environment), 'rabbitmq');
  return {
    ...childEnvironment(environment),
    PATH: [programs, ...searchPath(environment), '/usr/bin', '/bin'].join(delimiter),
    // Erlang keeps its cookie, the password between nodes, in the home directory.
    HOME: folder,
    ERL_CRASH_DUMP_SECONDS: '0',
    ERL_EPMD_ADDRESS: LOOPBACK,
    ERL_EPMD_PORT: String(ports.epmd),
    // Also binds the short-lived nodes that RabbitMQ starts, and keeps them from leaving an epmd.
    ERL_AFLAGS: '+fnu -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
    // The data is filed under the node's name, so that must not follow the machine's.
    RABBITMQ_NODENAME: 'hookwarden@localhost',
    RABBITMQ_DIST_PORT: String(ports.distribution),
    RABBITMQ_MNESIA_BASE: join(folder, 'data'),
    RABBITMQ_LOG_BASE: folder,
    RABBITMQ_LOGS: '-',
    // Each of these would otherwise be read from the system's own broker.
    RABBITMQ_CONF_ENV_FILE: join(folder, 'rabbitmq-env.conf'),
    RABBITMQ_CONFIG_FILE: join(folder, 'rabbitmq.conf'),
    RABBITMQ_CONFIG_FILES: join(folder, 'conf.d'),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(folder, 'advanced.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, 'enabled_plugins'),
    // Makes the script become the broker, so that the pid we hold is the one that matters.
    RABBITMQ_ALLOW_INPUT: 'true',
    // Schedulers neither spin while idle nor bind to a core that other programs need.
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '-noinput +sbwt none +sbwtdcpu none +sbwtdio none',
    RABBITMQ_SCHEDULER_BIND_TYPE: 'u',
  };
}

/** With `management`, the plugin of that name serves its HTTP API. */
export async function rabbitmqSpec(
  { path, state }: StackDirectory,
  programs: string,
  options: { management?: boolean },
  { environment }: Host,
) {
  const ports = {
    amqp: await state.port('amqp'),
    distribution: await state.port('distribution'),
    epmd: await state.port('epmd'),
    ...(options.management && { management: await state.port('management') }),
  };
  const password = state.password('rabbitmq');
  const url = `amqp://${USER}:${password}@${LOOPBACK}:${ports.amqp}`;
  const folder = join(path, 'rabbitmq');
  const env = rabbitmqEnvironment(path, programs, ports, environment);
  const common = { env, cwd: folder, stopSignal: 'SIGTERM' } as const;
  const managed = ports.management !== undefined;
  const settings = {
    'listeners.tcp.1': `${LOOPBACK}:${ports.amqp}`,
    'distribution.listener.interface': LOOPBACK,
    default_user: USER,
    default_pass: password,
    'log.console.use_colors': 'off',
    'log.connection.level': 'warning',
    ...(managed && { 'management.tcp.ip': LOOPBACK, 'management.tcp.port': ports.management }),
  };

  return {
    name: 'rabbitmq',
    title: RABBITMQ.title,
    ports: Object.values(ports),
    details: {
      url,
      managementUrl: ports.management ? `http://${LOOPBACK}:${ports.management}` : undefined,
      control: { program: join(programs, 'rabbitmqctl'), env },
    },
    prepare() {
      const lines = Object.entries(settings).map(([key, value]) => `${key} = ${String(value)}\n`);
      const plugins = managed ? '[rabbitmq_management].\n' : '[].\n';
      writePrivateFile(join(folder, 'rabbitmq.conf'), lines.join(''));
      writePrivateFile(join(folder, 'enabled_plugins'), plugins);
    },
    // Left to Erlang, epmd would be a daemon that outlives the broker.
    companion: { ...common, name: 'epmd', command: findEpmd(programs, environment), args: [] },
    server: { ...common, name: 'rabbitmq', command: join(programs, 'rabbitmq-server'), args: [] },
    async probe() {
      const connection = await connect(url, { timeout: 5 * SECOND });
      connection.on('error', () => undefined);
      await connection.close();
    },
  } satisfies ServiceSpec;
}

function findEpmd(programs: string, environment: Variables): string {
  const directories = [programs, ...searchPath(environment), '/usr/bin'];
  const besideErlang = findPrograms('erl', directories).map((erl) =>
    join(realDirectoryOf(erl), 'epmd'),
  );
  const epmd = [...findPrograms('epmd', directories), ...besideErlang].find(isProgram);
  if (epmd !== undefined) return epmd;
  throw new UsageError(
    `Found RabbitMQ in ${programs}, but not Erlang's epmd. Put Erlang's programs on the PATH.`,
  );
}
