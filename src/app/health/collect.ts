import type { HealthFinding } from '../../core/alerts/rules/finding.js';
import { featuresOf, type AdminParts } from '../../core/feature.js';
import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import { readSchema } from '../../platform/postgres/migrate.js';
import { settingsOf, type Config } from '../../runtime/config.js';
import { WATCHDOG_TASK, type ServiceName } from '../../runtime/health/report.js';
import { readFailureCounts } from '../../runtime/health/store.js';
import { loopId } from '../../runtime/loops/contract.js';
import type { WorkflowReader } from '../../runtime/loops/list.js';
import { isPlanned, livenessOf, repositoriesOf } from '../../runtime/plan.js';
import { workers } from '../workers.js';
import type { ExpectedLoop, HealthRules, HealthSnapshot } from './rules/judge.js';

const PROBE_MS = 3 * SECOND;

export type HealthSources = Pick<AdminParts, 'config' | 'db' | 'publisher' | 'temporal'>;

export function healthRules(config: Config): HealthRules {
  const tasks = featuresOf(config).flatMap(({ backgroundTasks = [] }) => backgroundTasks);
  const { failedCycles } = config.settings.health;
  return { failedCycles, backgroundTasks: [...tasks, WATCHDOG_TASK] };
}

export function expectedLoops(config: Config): ExpectedLoop[] {
  return workers.flatMap((worker) =>
    repositoriesOf(worker, config).map((repository) => ({
      worker: worker.name,
      repository,
      planned: isPlanned(worker, config),
      sleepMs: settingsOf(config, worker).sleepBetweenCycles,
      thresholdMs: livenessOf(worker, config).thresholdMs,
    })),
  );
}

/** Asks the three services side by side. It takes 3 s at most, and never throws. */
export async function collectHealth(
  { config, db, publisher }: HealthSources,
  expected: ExpectedLoop[],
  readWorkflows: WorkflowReader,
): Promise<HealthSnapshot> {
  const down: HealthSnapshot['down'] = {};
  const probe = <T>(name: ServiceName, work: Promise<T>) =>
    withDeadline(work, PROBE_MS, 'It').catch((error: unknown) => {
      down[name] = describeError(error);
    });
  const plannedIds = expected
    .filter(({ planned }) => planned)
    .map(({ worker, repository }) => loopId(worker, repository));
  // One query at a time, so that a locked table does not use up the pool.
  async function readTables() {
    const findings: HealthFinding[] = [];
    for (const feature of featuresOf(config))
      findings.push(...((await feature.health?.({ config, db })) ?? []));
    return {
      findings,
      failureCounts: await readFailureCounts(db),
      newerSchema: (await readSchema(db)).newer,
    };
  }
  const [tables, workflows] = await Promise.all([
    probe('postgres', readTables()),
    probe('temporal', readWorkflows(plannedIds, PROBE_MS)),
    probe('rabbitmq', publisher.check()),
  ]);
  const brokerError = tables?.failureCounts.rabbitmq?.error;
  if (brokerError) down.rabbitmq ??= `A worker process cannot reach it: ${brokerError}`;
  return { down, failureCounts: {}, ...(tables ?? {}), ...(workflows ?? {}) };
}

/** Each worker's backlog, by name. One that cannot be counted now is left out. */
export async function countBacklogs({ db, publisher }: HealthSources) {
  const counts: Record<string, number> = {};
  await Promise.allSettled(
    workers.map(async ({ name, backlog }) => {
      if (backlog === undefined) return;
      const counting = typeof backlog === 'string' ? publisher.depth(backlog) : backlog(db);
      counts[name] = await withDeadline(counting, PROBE_MS, 'It');
    }),
  );
  return counts;
}
