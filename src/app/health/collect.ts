import { readBacklog, type Backlog } from '../../core/deliveries/store/backlogs.js';
import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import type { Database } from '../../platform/postgres/database.js';
import { readSchema } from '../../platform/postgres/migrate.js';
import type { Publisher } from '../../platform/rabbitmq/publisher.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import { settingsOf, type Config } from '../../runtime/config.js';
import type { ServiceName } from '../../runtime/health/report.js';
import { readBrokerError, readTroubles } from '../../runtime/health/store.js';
import { loopId } from '../../runtime/loops/contract.js';
import type { WorkflowReader } from '../../runtime/loops/list.js';
import { isPlanned, livenessOf, repositoriesOf } from '../../runtime/plan.js';
import { workers } from '../workers.js';
import type { ExpectedLoop, Sightings } from './rules/judge.js';

const PROBE_MS = 3 * SECOND;

export interface Watched {
  config: Config;
  db: Database;
  publisher: Publisher;
  temporal: Temporal;
}

export type Look = Sightings & Partial<Backlog>;

export function expectedLoops(config: Config): ExpectedLoop[] {
  return workers.flatMap((worker) => {
    const bounds = {
      sleepMs: settingsOf(config, worker).sleepBetweenCycles,
      thresholdMs: livenessOf(worker, config).thresholdMs,
    };
    const loop = { worker: worker.name, planned: isPlanned(worker, config), ...bounds };
    return repositoriesOf(worker, config).map((repository) => ({ ...loop, repository }));
  });
}

/** Asks the three services side by side. It takes 3 s at most, and never throws. */
export async function look(
  { db, publisher }: Watched,
  expected: ExpectedLoop[],
  readWorkflows: WorkflowReader,
): Promise<Look> {
  const down: Look['down'] = {};
  const probe = <T>(name: ServiceName, work: Promise<T>) =>
    withDeadline(work, PROBE_MS, 'It').catch((error: unknown) => {
      down[name] = describeError(error);
    });
  const plannedIds = expected
    .filter(({ planned }) => planned)
    .map(({ worker, repository }) => loopId(worker, repository));
  const readTables = async () => ({
    ...(await readBacklog(db)),
    troubles: await readTroubles(db),
    newerSchema: (await readSchema(db)).newer,
  });
  const [tables, workflows, , brokerError] = await Promise.all([
    probe('postgres', readTables()),
    probe('temporal', readWorkflows(plannedIds, PROBE_MS)),
    probe('rabbitmq', publisher.check()),
    probe('postgres', readBrokerError(db)),
  ]);
  if (brokerError) down.rabbitmq ??= `A worker process cannot reach it: ${brokerError}`;
  return { down, troubles: {}, ...(tables ?? {}), ...(workflows ?? {}) };
}

/** How much each worker has in its care, by name. One that cannot be counted now is left out. */
export async function countBacklogs({
  db,
  publisher,
}: Pick<Watched, 'db' | 'publisher'>): Promise<Record<string, number>> {
  const counts = await Promise.allSettled(
    workers.flatMap(({ name, backlog }) => {
      if (backlog === undefined) return [];
      const counting = typeof backlog === 'string' ? publisher.depth(backlog) : backlog(db);
      return withDeadline(counting, PROBE_MS, 'It').then((count) => [name, count] as const);
    }),
  );
  return Object.fromEntries(
    counts.flatMap((count) => (count.status === 'fulfilled' ? [count.value] : [])),
  );
}
