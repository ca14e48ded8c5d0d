import { realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { connect } from 'amqplib';
import { SECOND } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import { LOOPBACK } from '../ports.js';
import { writePrivateFile } from '../private-files.js';
import { plainPath } from '../programs/cache.js';
import type { CondaPackage } from '../programs/install.js';
import {
  childEnvironment,
  findPrograms,
  homeOf,
  isProgram,
  searchPath,
  type Variables,
} from '../programs/programs.js';
import type { Recipe } from './service.js';

export const RABBITMQ: CondaPackage = { title: 'RabbitMQ', name: 'rabbitmq-server', major: 4 };

// The `rabbitmq-server` that Debian puts on the PATH only runs the system's broker, as its user.
const DEBIAN_WRAPPER = '/usr/sbin/rabbitmq-server';
const DEBIAN_PROGRAMS = '/usr/lib/rabbitmq/bin';
const USER = 'hookwarden';

export interface RabbitmqSetup {
  /** The directory of `rabbitmq-server`. */
  programs: string;
  /** With a `management` port, the plugin of that name serves its HTTP API there. */
  ports: { amqp: number; distribution: number; epmd: number; management?: number };
  password: string;
}

export function findRabbitmq(environment: Variables): string | undefined {
  const found = findPrograms('rabbitmq-server', [...searchPath(environment), DEBIAN_PROGRAMS]).find(
    (program) => realpathSync(program) !== DEBIAN_WRAPPER,
  );
  return found && dirname(found);
}

export function rabbitmqUrl({ ports, password }: RabbitmqSetup): string {
  return `amqp://${USER}:${password}@${LOOPBACK}:${ports.amqp}`;
}

/** The environment of the broker. With it, `rabbitmqctl` reaches this broker too. */
export function rabbitmqEnvironment(
  directory: string,
  { programs, ports }: RabbitmqSetup,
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

export function rabbitmqRecipe(
  directory: string,
  setup: RabbitmqSetup,
  environment: Variables,
): Recipe {
  const { programs, ports } = setup;
  const folder = join(directory, 'rabbitmq');
  const env = rabbitmqEnvironment(directory, setup, environment);
  const common = { env, cwd: folder, stopSignal: 'SIGTERM' } as const;
  const managed = ports.management !== undefined;
  const settings = {
    'listeners.tcp.1': `${LOOPBACK}:${ports.amqp}`,
    'distribution.listener.interface': LOOPBACK,
    default_user: USER,
    default_pass: setup.password,
    'log.console.use_colors': 'off',
    'log.connection.level': 'warning',
    ...(managed && { 'management.tcp.ip': LOOPBACK, 'management.tcp.port': ports.management }),
  };

  return {
    name: 'rabbitmq',
    title: RABBITMQ.title,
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
      const connection = await connect(rabbitmqUrl(setup), { timeout: 5 * SECOND });
      connection.on('error', () => undefined);
      await connection.close();
    },
  };
}

function findEpmd(programs: string, environment: Variables): string {
  const directories = [programs, ...searchPath(environment), '/usr/bin'];
  const besideErlang = findPrograms('erl', directories).map((erl) => join(homeOf(erl), 'epmd'));
  const epmd = [...findPrograms('epmd', directories), ...besideErlang].find(isProgram);
  if (epmd !== undefined) return epmd;
  throw new UsageError(
    `Found RabbitMQ in ${programs}, but not Erlang's epmd. Put Erlang's programs on the PATH.`,
  );
}
