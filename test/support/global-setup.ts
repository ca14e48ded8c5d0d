import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { install, installedPrograms } from '../../src/dev/stack/programs/install.js';
import { RABBITMQ } from '../../src/dev/stack/services/rabbitmq.js';
import { claimDirectory } from '../../src/dev/stack/stack-directory.js';
import { startStack } from '../../src/dev/stack/stack.js';

export interface TestServices {
  postgresUrl: string;
  amqpUrl: string;
  managementUrl: string;
  temporalAddress: string;
  temporalCli: string;
}

declare module 'vitest' {
  interface ProvidedContext {
    services: TestServices;
  }
}

const PREFIX = 'hookwarden-test-services-';
/** The last of that line, 3.13. */
const RABBITMQ_3 = { ...RABBITMQ, major: 3 };

const report = (message: string) => console.error(message);

/** One real PostgreSQL, RabbitMQ and Temporal for the whole run, or the set that is kept running. */
export default async function setup(project: TestProject) {
  const kept = process.env.HOOKWARDEN_TEST_SERVICES;
  if (kept) {
    if (!existsSync(kept)) {
      throw new Error(
        `HOOKWARDEN_TEST_SERVICES names ${kept}, which does not exist. ` +
          `Unset it, or run: node scripts/test-services.js ${kept}`,
      );
    }
    project.provide('services', JSON.parse(readFileSync(kept, 'utf8')));
    return undefined;
  }
  const { services, stop } = await startTestServices();
  project.provide('services', services);
  return stop;
}

export async function startTestServices() {
  await removeAbandonedSets();
  // Here, since a test's time limit leaves no room for a download.
  await install([RABBITMQ_3], { environment: process.env, report });
  const { directory, remove } = await claimSet();
  const stack = await startStack(
    directory,
    {
      postgres: { settings: { max_connections: '400' } },
      rabbitmq: { management: true },
      temporal: {
        dynamicConfig: {
          // Without this, every durable timer takes at least a second.
          'history.timerProcessorMaxTimeShift': '20ms',
          // Temporal's own workers, one set per namespace, serve features that we do not use.
          'worker.perNamespaceWorkerCount': 0,
        },
      },
    },
    { environment: process.env, report },
  ).catch((error) => {
    remove();
    throw error;
  });
  const { postgres, rabbitmq, temporal } = stack as Required<typeof stack>;

  const services: TestServices = {
    postgresUrl: postgres.url,
    amqpUrl: rabbitmq.url,
    managementUrl: rabbitmq.managementUrl!,
    temporalAddress: temporal.address,
    temporalCli: temporal.program,
  };
  async function stop() {
    // The data is thrown away, so only PostgreSQL, which must free its shared memory, stops cleanly.
    await Promise.all([postgres.stop(), rabbitmq.kill(), temporal.kill()]);
    remove();
  }
  return { services, stop };
}

/** A RabbitMQ 3 for the few test files that need one. */
export async function startRabbitmq3() {
  await install([RABBITMQ_3], { environment: process.env, report });
  const { directory, remove } = await claimSet();
  const PATH = [installedPrograms(RABBITMQ_3, process.env), process.env.PATH].join(delimiter);
  const { rabbitmq } = await startStack(
    directory,
    { rabbitmq: { management: true } },
    { environment: { ...process.env, PATH }, report: () => undefined },
  ).catch((error) => {
    remove();
    throw error;
  });
  const { url, managementUrl, kill } = rabbitmq!;
  return { amqpUrl: url, managementUrl: managementUrl!, stop: () => kill().finally(remove) };
}

/** A PostgreSQL and a RabbitMQ that show this certificate. The broker does so on `amqpsPort`. */
export async function startWithTls({ key, cert }: Record<string, string>, amqpsPort: number) {
  const { directory, remove } = await claimSet();
  // The stack refuses a service's folder for which it has no password.
  for (const service of ['postgres', 'rabbitmq']) directory.state.password(service);
  const write = (path: string, text: string) => {
    const file = join(directory.path, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: 0o600 });
    return file;
  };
  write('postgres/key.pem', key);
  write('postgres/cert.pem', cert);
  // From its data directory, since its user may not be able to enter the folders above.
  const settings = { ssl: 'on', ssl_key_file: '../key.pem', ssl_cert_file: '../cert.pem' };
  write(
    'rabbitmq/conf.d/tls.conf',
    `listeners.ssl.1 = 127.0.0.1:${amqpsPort}
ssl_options.keyfile = ${write('rabbitmq/key.pem', key)}
ssl_options.certfile = ${write('rabbitmq/cert.pem', cert)}
`,
  );
  const { postgres, rabbitmq } = await startStack(
    directory,
    { postgres: { settings }, rabbitmq: {} },
    { environment: process.env, report: () => undefined },
  ).catch((error) => {
    remove();
    throw error;
  });
  return {
    postgresUrl: postgres!.url,
    amqpUrl: rabbitmq!.url.replace('amqp:', 'amqps:').replace(/:\d+$/, `:${amqpsPort}`),
    stop: () => Promise.all([postgres!.stop(), rabbitmq!.kill()]).finally(remove),
  };
}

async function claimSet() {
  const directory = await claimDirectory(mkdtempSync(join(tmpdir(), PREFIX)), report);
  return { directory, remove: () => rmSync(directory.path, { recursive: true, force: true }) };
}

/** A test run that was killed leaves its services running. A living one holds its set's lock. */
async function removeAbandonedSets() {
  for (const name of readdirSync(tmpdir()).filter((entry) => entry.startsWith(PREFIX))) {
    const path = join(tmpdir(), name);
    // Written only once the lock is held, so a set that is just being made is left alone.
    if (!existsSync(join(path, 'stack.json'))) continue;
    const claimed = await claimDirectory(path, () => undefined).catch(() => undefined);
    if (claimed) rmSync(path, { recursive: true, force: true });
  }
}
