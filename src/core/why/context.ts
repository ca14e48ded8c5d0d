import { hasCredentials } from '../../platform/github/options.js';
import type { AdminParts } from '../feature.js';
import type { WhyContext } from './timing.js';

export async function readWhyContext({
  config,
  monitor,
}: Pick<AdminParts, 'config' | 'monitor'>): Promise<WhyContext> {
  const { workers } = await monitor.report();
  return {
    nowMs: Date.now(),
    hasCredentials: hasCredentials(config.env),
    loops: workers.map((loop) => {
      const own = config.settings.workers[loop.worker];
      return { ...loop, sleepMs: own?.sleepBetweenCycles ?? 0, enabled: own?.enabled ?? false };
    }),
  };
}
