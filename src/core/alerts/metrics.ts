import { counter, gauge, type Family } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import { alertBacklog } from './queue-store.js';

export async function readAlerts(sql: Sql): Promise<Family[]> {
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
