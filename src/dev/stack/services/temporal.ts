import { dirname, join } from 'node:path';
import { Connection } from '@temporalio/client';
import { SECOND } from '../../../platform/duration.js';
import { logLines } from '../child.js';
import { LOOPBACK } from '../ports.js';
import type { CondaPackage } from '../programs/install.js';
import {
  childEnvironment,
  findPrograms,
  searchPath,
  type Host,
  type Variables,
} from '../programs/programs.js';
import type { StackDirectory } from '../stack-directory.js';
import type { ServiceSpec } from './service.js';

export const TEMPORAL: CondaPackage = { title: 'Temporal', name: 'temporalio-cli', major: 1 };

/** Where the `temporal` CLI and the SDK connect by default. */
const USUAL_PORTS = { grpc: 7233, ui: 8233 };

export interface TemporalSetup {
  usualPorts?: boolean;
  /** Made at the start, beside `default`. */
  namespace?: string;
  dynamicConfig?: Record<string, unknown>;
}

export function findTemporal(environment: Variables): string | undefined {
  const [found] = findPrograms('temporal', searchPath(environment));
  return found && dirname(found);
}

export async function temporalSpec(
  { path, state }: StackDirectory,
  programs: string,
  { usualPorts, namespace = 'default', dynamicConfig = {} }: TemporalSetup,
  { environment, report }: Host,
): Promise<ServiceSpec<{ address: string; uiUrl: string; program: string }>> {
  const usual = usualPorts ? USUAL_PORTS : undefined;
  const ports = {
    grpc: await state.port('temporal', usual?.grpc),
    ui: await state.port('temporal-ui', usual?.ui),
  };
  const address = `${LOOPBACK}:${ports.grpc}`;
  if (usual && ports.grpc !== usual.grpc) {
    report(`Port ${usual.grpc} is taken, so the temporal CLI needs --address ${address}`);
  }
  if (usual && ports.ui !== usual.ui) {
    report(`Port ${usual.ui} is taken, so the Temporal Web UI uses ${ports.ui}`);
  }
  const folder = join(path, 'temporal');
  const program = join(programs, 'temporal');
  return {
    name: 'temporal',
    title: TEMPORAL.title,
    ports: Object.values(ports),
    details: { address, uiUrl: `http://${LOOPBACK}:${ports.ui}`, program },
    server: {
      name: 'temporal',
      command: program,
      args: [
        'server',
        'start-dev',
        `--ip=${LOOPBACK}`,
        `--port=${ports.grpc}`,
        `--ui-port=${ports.ui}`,
        `--namespace=${namespace}`,
        // Relative, because it ends up in a URL, where `?` or `#` in a path would break it.
        '--db-filename=temporal.db',
        ...Object.entries(dynamicConfig).map(
          ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
        ),
      ],
      // A home of its own keeps out the user's CLI profiles.
      env: { ...childEnvironment(environment), HOME: folder },
      cwd: folder,
      stopSignal: 'SIGTERM',
    },
    async probe(server) {
      // With no password to tell them apart, an answer alone could be from another Temporal that
      // took the port first. Ours prints its addresses once it has bound them.
      if (!logLines(server).some((line) => line.includes('UI:') && line.includes(`:${ports.ui}`))) {
        throw new Error('it has not printed its addresses');
      }
      // No interceptors: the SDK's own retry throws from a timer if it fires after `close`.
      const connection = Connection.lazy({
        address,
        interceptors: [],
        channelArgs: { 'grpc.enable_http_proxy': 0 },
      });
      try {
        await connection.withDeadline(Date.now() + 5 * SECOND, () =>
          connection.workflowService.describeNamespace({ namespace }),
        );
      } finally {
        await connection.close();
      }
    },
  };
}
