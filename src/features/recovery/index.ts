import { neededBy } from '../../core/doctor/rules/needs.js';
import type { Feature } from '../../core/feature.js';
import { path } from '../../platform/pages/paths.js';
import { auditCommand } from './audit/command.js';
import { auditRoutes } from './audit/routes.js';
import { checkHooks } from './doctor.js';
import { recoveryHealth, recoveryMetrics } from './health.js';
import { missedDeliveriesRoutes } from './routes.js';
import { checkedLogs, whyMissed } from './why.js';

/** Finds the deliveries that GitHub logged and we never stored, and recovers them. */
export const recoveryFeature: Feature = {
  routes: [missedDeliveriesRoutes, auditRoutes],
  commands: [auditCommand],
  metrics: { recovery: recoveryMetrics },
  alertPages: { 'lost-deliveries': () => path('workers', 'hooks') },
  health: recoveryHealth,
  why: whyMissed,
  doctor: checkHooks,
  deliveryLogs: checkedLogs,
  needs({ settings }) {
    const { recovery, sources } = settings.workers.hooks;
    const ofKind = (kind: 'repository' | 'organization') =>
      neededBy(sources.some((source) => source[kind] !== undefined) && 'workers.hooks.sources', {
        [`${kind}_hooks`]: recovery === 'redeliver' ? 'write' : 'read',
      });
    return { permissions: [...ofKind('repository'), ...ofKind('organization')] };
  },
  expiring: {
    missedDeliveries: {
      table: 'github_missed_deliveries',
      where: `found_at < $1 AND state <> 'pending'`,
      keptMs: ({ retention }) => retention,
    },
  },
};
