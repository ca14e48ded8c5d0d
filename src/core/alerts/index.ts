import { counter, gauge, type Family } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Feature } from '../feature.js';
import { alertsPage } from './page.js';
import { alertBacklog } from './queue-store.js';
import { alertsRoutes } from './routes.js';
import { ALERT_QUEUE_TASK } from './sender.js';
import { alertSettings, maskedAlertSettings, resolveAlertUrl } from './settings.js';

/** Posts an alert when something that Hookwarden watches changes state. */
export const alertsFeature: Feature = {
  settings: { alerts: alertSettings },
  resolveSettings: ({ alerts }, variables) => ({ alerts: resolveAlertUrl(alerts, variables) }),
  maskSettings: ({ alerts }) => ({ alerts: maskedAlertSettings(alerts) }),
  routes: [alertsRoutes],
  pages: [alertsPage],
  menu: { Alerts: 'alerts' },
  metrics: { alerts: ({ db }) => readAlerts(db) },
  backgroundTasks: [ALERT_QUEUE_TASK],
};

async function readAlerts(sql: Sql): Promise<Family[]> {
  const { queued, folded } = await alertBacklog(sql);
  return [
    gauge('hookwarden_alert_backlog', 'Alerts that wait to be sent.', queued),
    counter(
      'hookwarden_alerts_folded_total',
      'Alerts folded into a newer one because the queue was full.',
      folded,
    ),
  ];
}
