import { describeDuration } from '../../platform/duration.js';
import { SERVICES, type ServiceName } from '../../runtime/health/report.js';
import { isPortFree } from './ports.js';
import { install, installedPrograms } from './programs/install.js';
import type { Host } from './programs/programs.js';
import { findPostgres, POSTGRES, postgresSpec } from './services/postgres.js';
import { findRabbitmq, RABBITMQ, rabbitmqSpec } from './services/rabbitmq.js';
import { createService, type Service, type ServiceSpec } from './services/service.js';
import { findTemporal, TEMPORAL, temporalSpec, type TemporalSetup } from './services/temporal.js';
import type { StackDirectory } from './stack-directory.js';

/** The services to start. One that is left out is not started. */
export interface StackPlan {
  postgres?: { settings?: Record<string, string> };
  rabbitmq?: { management?: boolean };
  temporal?: TemporalSetup;
}

export type Stack = Awaited<ReturnType<typeof startStack>>;

const PACKAGES = { postgres: POSTGRES, rabbitmq: RABBITMQ, temporal: TEMPORAL };
const PORT_ATTEMPTS = 3;

/** Installs what is missing and starts the services side by side: all of them, or none. */
export async function startStack(directory: StackDirectory, plan: StackPlan, host: Host) {
  const programs = await locatePrograms(directory.path, plan, host);
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, host.signal ?? failed.signal]);
  const services: Service[] = [];

  async function stop(): Promise<void> {
    await Promise.all(services.map((service) => service.stop()));
  }

  async function start<Options, Details>(
    name: ServiceName,
    options: Options | undefined,
    describe: (...args: [StackDirectory, string, Options, Host]) => Promise<ServiceSpec<Details>>,
  ) {
    if (options === undefined) return undefined;
    const startedAt = Date.now();
    for (let attempt = 1; ; attempt++) {
      const spec = await describe(directory, programs(name), options, host);
      const service = createService(directory.path, spec, { ...host, signal });
      services.push(service);
      try {
        await service.start();
        host.report(`${spec.title} is ready after ${describeDuration(Date.now() - startedAt)}`);
        return { ...service, ...spec.details };
      } catch (error) {
        // Another program can take a port between our choosing it and the service binding it.
        const lostPort = (await Promise.all(spec.ports.map(isPortFree))).includes(false);
        if (signal.aborted || !lostPort || attempt === PORT_ATTEMPTS) throw error;
      }
    }
  }

  const starts = [
    start('postgres', plan.postgres, postgresSpec),
    start('rabbitmq', plan.rabbitmq, rabbitmqSpec),
    start('temporal', plan.temporal, temporalSpec),
  ] as const;
  try {
    const [postgres, rabbitmq, temporal] = await Promise.all(starts);
    return { postgres, rabbitmq, temporal, stop };
  } catch (error) {
    failed.abort();
    await Promise.allSettled(starts);
    await stop();
    throw error;
  }
}

async function locatePrograms(path: string, plan: StackPlan, host: Host) {
  const { environment } = host;
  const found = {
    postgres: plan.postgres && findPostgres(path, environment),
    rabbitmq: findRabbitmq(environment),
    temporal: findTemporal(environment),
  };
  const planned = SERVICES.filter((name) => plan[name]);
  const missing = planned.filter((name) => found[name] === undefined).map((name) => PACKAGES[name]);
  await install(missing, host);
  if (planned.length > 0) {
    const titles = planned.map((name) => PACKAGES[name].title);
    host.report(`Starting ${new Intl.ListFormat('en').format(titles)}`);
  }
  return (name: ServiceName) => found[name] ?? installedPrograms(PACKAGES[name], environment);
}
