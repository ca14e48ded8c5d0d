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
  type Variables,
} from '../programs/programs.js';
import type { Recipe } from './service.js';

export const TEMPORAL: CondaPackage = { title: 'Temporal', name: 'temporalio-cli', major: 1 };

/** Where the `temporal` CLI and the SDK look when they are told nothing. */
export const USUAL_TEMPORAL_PORTS = { grpc: 7233, ui: 8233 };

export interface TemporalSetup {
  /** The directory of `temporal`. */
  programs: string;
  ports: { grpc: number; ui: number };
  /** Made at the start, beside `default`. */
  namespace?: string;
  dynamicConfig?: Record<string, unknown>;
}

export function findTemporal(environment: Variables): string | undefined {
  const [found] = findPrograms('temporal', searchPath(environment));
  return found && dirname(found);
}

export function temporalAddress({ ports }: TemporalSetup): string {
  return `${LOOPBACK}:${ports.grpc}`;
}

export function temporalRecipe(
  directory: string,
  setup: TemporalSetup,
  environment: Variables,
): Recipe {
  const { programs, ports, namespace = 'default', dynamicConfig = {} } = setup;
  const folder = join(directory, 'temporal');
  return {
    name: 'temporal',
    title: TEMPORAL.title,
    server: {
      name: 'temporal',
      command: join(programs, 'temporal'),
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
      const connection = Connection.lazy({ address: temporalAddress(setup), interceptors: [] });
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
