import { UsageError } from '../platform/errors.js';
import { parseRepositoryName } from '../platform/github/repository-name.js';
import { suggest } from '../platform/text/suggest.js';
import { workersOf } from '../runtime/config.js';
import type { WorkerDefinition } from '../runtime/define-worker.js';
import type { Registry } from '../runtime/plan.js';
import { brokerPreflight, databasePreflight } from '../runtime/supervision/preflights.js';
import { features, type WorkerName } from './features.js';

export const workers = workersOf(features) as WorkerDefinition<WorkerName>[];

export const registry: Registry = {
  preflights: [
    databasePreflight,
    brokerPreflight,
    ...features.flatMap(({ preflights = [] }) => preflights),
  ],
  workers,
};

export function findWorker(name: string): WorkerDefinition<WorkerName> {
  const worker = workers.find((candidate) => candidate.name === name);
  if (worker) return worker;
  if (name === 'queue-relay') {
    throw new UsageError(
      'queue-relay has no cycles to run or steer. It listens in the server process when RELAY_SOCKET is set.',
    );
  }
  const names = workers.map((candidate) => candidate.name);
  throw new UsageError(`There is no worker ${JSON.stringify(name)}. ${suggest(name, names)}`);
}

/** Which loop is meant. A per-repository worker needs a repository, and no other takes one. */
export function findLoop(
  name: string,
  typed?: string,
): { worker: WorkerName; repository: string | null } {
  const { name: worker, scope } = findWorker(name);
  if (scope !== 'repository') {
    if (typed === undefined) return { worker, repository: null };
    throw new UsageError(`${worker} has one loop for all repositories. Leave out the repository.`);
  }
  const repository = parseRepositoryName(typed ?? '');
  if (repository !== undefined) return { worker, repository };
  throw new UsageError(
    `${worker} has a loop for each repository. Name one as owner/name, with --repository on the command line.`,
  );
}
