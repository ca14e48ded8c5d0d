import { UsageError } from '../../platform/errors.js';
import { parseRepositoryName } from '../../platform/github/repository-name.js';
import { suggest } from '../../platform/text/suggest.js';
import type { WorkerDefinition } from '../define-worker.js';

/** What a client needs to know about a worker in order to address its loops. */
export type WorkerEntry = Pick<WorkerDefinition, 'name' | 'scope'>;

/** Finds workers and loops by the names that a user typed. Both throw a `UsageError` with the fix. */
export function createFinder<Worker extends WorkerEntry>(workers: readonly Worker[]) {
  const findWorker = (name: string): Worker => {
    const worker = workers.find((candidate) => candidate.name === name);
    if (worker) return worker;
    if (name === 'queue-relay') {
      throw new UsageError(
        'queue-relay has no cycles to run or steer. It listens in the server process when RELAY_SOCKET is set.',
      );
    }
    const names = workers.map((candidate) => candidate.name);
    throw new UsageError(`There is no worker ${JSON.stringify(name)}. ${suggest(name, names)}`);
  };

  /** A per-repository worker needs a repository, and no other worker takes one. */
  const findLoop = (name: string, typed?: string) => {
    const { name: worker, scope } = findWorker(name);
    if (scope !== 'repository') {
      if (typed === undefined) return { worker, repository: null };
      throw new UsageError(
        `${worker} has one loop for all repositories. Leave out the repository.`,
      );
    }
    const repository = parseRepositoryName(typed ?? '');
    if (repository !== undefined) return { worker, repository };
    throw new UsageError(
      `${worker} has a loop for each repository. Name one as owner/name, with --repository on the command line.`,
    );
  };

  return { findWorker, findLoop };
}
