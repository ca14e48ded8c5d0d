import type { Config } from '../../runtime/config.js';
import { isPlanned } from '../../runtime/plan.js';
import { workers } from '../workers.js';
import type { Usage } from './rules/needs.js';

export function usageOf(config: Config): Usage {
  const { repositories, destinations } = config.settings;
  const { recovery, sources } = config.settings.workers.hooks;
  const maintenance = config.settings.workers.maintenance;
  return {
    workers: workers
      .filter((worker) => isPlanned(worker, config) && (!worker.scope || repositories.length > 0))
      .map(({ name }) => name),
    rerunCancelled: maintenance.enabled && maintenance.rerunCancelled,
    redelivers: recovery === 'redeliver',
    hasRepositoryHooks: sources.some(({ repository }) => repository !== undefined),
    hasOrganizationHooks: sources.some(({ organization }) => organization !== undefined),
    destinations,
  };
}
