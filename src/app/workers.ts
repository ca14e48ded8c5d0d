import { certificatesWorker } from '../activities/certificates.js';
import { cleanupWorker } from '../activities/cleanup.js';
import { databaseServiceWorker } from '../activities/database-service.js';
import { forwarderWorker } from '../activities/forwarder.js';
import { hooksWorker } from '../activities/hooks.js';
import { idlePullRequestsWorker } from '../activities/idle-pull-requests.js';
import { issueExplainerWorker } from '../activities/issue-explainer.js';
import { issuePollerWorker } from '../activities/issue-poller.js';
import { maintenanceWorker } from '../activities/maintenance.js';
import { orphanedRunnersWorker } from '../activities/orphaned-runners.js';
import { outboxRelayWorker } from '../activities/outbox-relay.js';
import { schedulerWorker } from '../activities/scheduler.js';
import { serviceWorker } from '../activities/service.js';
import { staleClaimsWorker } from '../activities/stale-claims.js';
import { staleQueuedJobsWorker } from '../activities/stale-queued-jobs.js';
import { repositoryValidator } from '../features/issues/validate-repositories.js';
import { UsageError } from '../platform/errors.js';
import { parseRepositoryName } from '../platform/github/repository-name.js';
import { suggest } from '../platform/text/suggest.js';
import type { WorkerDefinition } from '../runtime/define-worker.js';
import type { Registry } from '../runtime/plan.js';
import { brokerPreflight, databasePreflight } from '../runtime/supervision/preflights.js';

/** Every worker. The settings, the workflow bundle, start-up, the CLI and the API follow this list. */
const registered = [
  serviceWorker,
  databaseServiceWorker,
  forwarderWorker,
  hooksWorker,
  cleanupWorker,
  maintenanceWorker,
  idlePullRequestsWorker,
  staleQueuedJobsWorker,
  staleClaimsWorker,
  orphanedRunnersWorker,
  certificatesWorker,
  schedulerWorker,
  issuePollerWorker,
  outboxRelayWorker,
  issueExplainerWorker,
] as const;

export type WorkerName = (typeof registered)[number]['name'];
export const workers: readonly WorkerDefinition<WorkerName>[] = registered;

/** Every task, by phase. */
export const registry: Registry = {
  preflights: [databasePreflight, brokerPreflight, repositoryValidator],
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
