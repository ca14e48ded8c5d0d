import { join } from 'node:path';
import { describeDuration } from '../../platform/duration.js';
import { isPortFree, LOOPBACK } from './ports.js';
import { install, installedPrograms } from './programs/install.js';
import type { Host } from './programs/programs.js';
import { findPostgres, POSTGRES, postgresRecipe, postgresUrl } from './services/postgres.js';
import {
  findRabbitmq,
  RABBITMQ,
  rabbitmqEnvironment,
  rabbitmqRecipe,
  rabbitmqUrl,
} from './services/rabbitmq.js';
import { createService, type Recipe, type Service, type ServiceName } from './services/service.js';
import {
  findTemporal,
  TEMPORAL,
  temporalAddress,
  temporalRecipe,
  USUAL_TEMPORAL_PORTS,
  type TemporalSetup,
} from './services/temporal.js';
import type { StackDirectory } from './stack-directory.js';

/** The services to start. One that is left out is not started. */
export interface StackPlan {
  postgres?: { settings?: Record<string, string> };
  rabbitmq?: { management?: boolean };
  temporal?: Pick<TemporalSetup, 'namespace' | 'dynamicConfig'> & { usualPorts?: boolean };
}

export interface Stack {
  postgres?: Service & { url: string };
  rabbitmq?: Service & {
    url: string;
    managementUrl?: string;
    /** How to run `rabbitmqctl` against it. */
    control: { program: string; env: Record<string, string> };
  };
  temporal?: Service & { address: string; uiUrl: string; program: string };
  stop(): Promise<void>;
}

/** A recipe with its ports chosen, and what its clients need to know. */
interface Placed<Details> {
  recipe: Recipe;
  ports: number[];
  details: Details;
}

const PACKAGES = { postgres: POSTGRES, rabbitmq: RABBITMQ, temporal: TEMPORAL };
const PORT_ATTEMPTS = 3;

/** Installs what is missing and starts the services side by side: all of them, or none. */
export async function startStack(
  directory: StackDirectory,
  plan: StackPlan,
  host: Host,
): Promise<Stack> {
  const programs = await locatePrograms(directory.path, plan, host);
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, host.signal ?? failed.signal]);
  const services: Service[] = [];

  async function stop(): Promise<void> {
    await Promise.all(services.map((service) => service.stop()));
  }

  async function start<Details>(place: (() => Promise<Placed<Details>>) | undefined) {
    if (place === undefined) return undefined;
    const startedAt = Date.now();
    for (let attempt = 1; ; attempt++) {
      const { recipe, ports, details } = await place();
      const service = createService(directory.path, recipe, { ...host, signal });
      services.push(service);
      try {
        await service.start();
        host.report(`${recipe.title} is ready after ${describeDuration(Date.now() - startedAt)}`);
        return { ...service, ...details };
      } catch (error) {
        // Another program can take a port between our choosing it and the service binding it.
        const lostPort = (await Promise.all(ports.map(isPortFree))).includes(false);
        if (signal.aborted || !lostPort || attempt === PORT_ATTEMPTS) throw error;
      }
    }
  }

  const starts = [
    start(plan.postgres && (() => placePostgres(directory, programs.postgres, plan, host))),
    start(plan.rabbitmq && (() => placeRabbitmq(directory, programs.rabbitmq, plan, host))),
    start(plan.temporal && (() => placeTemporal(directory, programs.temporal, plan, host))),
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

async function locatePrograms(
  path: string,
  plan: StackPlan,
  host: Host,
): Promise<Record<ServiceName, string>> {
  const { environment } = host;
  const found = {
    postgres: plan.postgres && findPostgres(path, environment),
    rabbitmq: findRabbitmq(environment),
    temporal: findTemporal(environment),
  };
  const planned = (Object.keys(PACKAGES) as ServiceName[]).filter((name) => plan[name]);
  const missing = planned.filter((name) => found[name] === undefined).map((name) => PACKAGES[name]);
  await install(missing, host);
  if (planned.length > 0) {
    const titles = planned.map((name) => PACKAGES[name].title);
    host.report(`Starting ${new Intl.ListFormat('en').format(titles)}`);
  }
  return {
    postgres: found.postgres ?? installedPrograms(POSTGRES, environment),
    rabbitmq: found.rabbitmq ?? installedPrograms(RABBITMQ, environment),
    temporal: found.temporal ?? installedPrograms(TEMPORAL, environment),
  };
}

async function placePostgres(
  { path, state }: StackDirectory,
  programs: string,
  plan: StackPlan,
  { environment }: Host,
) {
  const password = state.password('postgres');
  const setup = { ...plan.postgres, programs, password, port: await state.port('postgres') };
  return {
    recipe: postgresRecipe(path, setup, environment),
    ports: [setup.port],
    details: { url: postgresUrl(setup) },
  };
}

async function placeRabbitmq(
  { path, state }: StackDirectory,
  programs: string,
  plan: StackPlan,
  { environment }: Host,
) {
  const ports = {
    amqp: await state.port('amqp'),
    distribution: await state.port('distribution'),
    epmd: await state.port('epmd'),
    ...(plan.rabbitmq?.management && { management: await state.port('management') }),
  };
  const setup = { programs, ports, password: state.password('rabbitmq') };
  return {
    recipe: rabbitmqRecipe(path, setup, environment),
    ports: Object.values(ports),
    details: {
      url: rabbitmqUrl(setup),
      managementUrl: ports.management ? `http://${LOOPBACK}:${ports.management}` : undefined,
      control: {
        program: join(programs, 'rabbitmqctl'),
        env: rabbitmqEnvironment(path, setup, environment),
      },
    },
  };
}

async function placeTemporal(
  { path, state }: StackDirectory,
  programs: string,
  plan: StackPlan,
  { environment, report }: Host,
) {
  const usual = plan.temporal?.usualPorts ? USUAL_TEMPORAL_PORTS : undefined;
  const ports = {
    grpc: await state.port('temporal', usual?.grpc),
    ui: await state.port('temporal-ui', usual?.ui),
  };
  const setup = { ...plan.temporal, programs, ports };
  const address = temporalAddress(setup);
  if (usual && ports.grpc !== usual.grpc) {
    report(`Port ${usual.grpc} is taken, so the temporal CLI needs --address ${address}`);
  }
  if (usual && ports.ui !== usual.ui) {
    report(`Port ${usual.ui} is taken, so the Temporal Web UI uses ${ports.ui}`);
  }
  return {
    recipe: temporalRecipe(path, setup, environment),
    ports: Object.values(ports),
    details: {
      address,
      uiUrl: `http://${LOOPBACK}:${ports.ui}`,
      program: join(programs, 'temporal'),
    },
  };
}
