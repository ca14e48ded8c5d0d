import type { Feature } from '../feature.js';
import { readAlerts } from './metrics.js';
import { alertsPage } from './page.js';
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
