import type { Feature } from '../../core/feature.js';
import { auditCommand } from './audit/command.js';
import { auditRoutes } from './audit/routes.js';
import { recoveryHealth, recoveryMetrics } from './health.js';
import { missedDeliveriesRoutes } from './routes.js';
import { whyMissed } from './why.js';

/** Finds the deliveries that GitHub logged and we never stored, and recovers them. */
export const recoveryFeature: Feature = {
  routes: [missedDeliveriesRoutes, auditRoutes],
  commands: [auditCommand],
  metrics: { recovery: recoveryMetrics },
  health: recoveryHealth,
  why: whyMissed,
  expiring: {
    missedDeliveries: {
      table: 'github_missed_deliveries',
      where: `found_at < $1 AND state <> 'pending'`,
      keptMs: ({ retention }) => retention,
    },
  },
};
