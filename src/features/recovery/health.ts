import { countedObservation } from '../../core/alerts/rules/alert.js';
import type { HealthFinding } from '../../core/alerts/rules/finding.js';
import type { HealthParts } from '../../core/feature.js';
import { gauge, type Family } from '../../platform/metrics.js';
import { countRows } from '../../platform/postgres/count.js';
import type { Sql } from '../../platform/postgres/database.js';

/** Only the last day counts, so that an alert about lost deliveries ends. */
const countRecentlyLost = (sql: Sql) =>
  countRows(
    sql,
    `github_missed_deliveries WHERE state = 'lost' AND finished_at > now() - interval '1 day'`,
  );

export async function recoveryHealth({ db }: HealthParts): Promise<HealthFinding[]> {
  return [
    countedObservation(
      'lost-deliveries',
      await countRecentlyLost(db),
      'Deliveries that could not be recovered in the last day',
      'GET /api/v1/missed-deliveries?state=lost',
    ),
  ];
}

export async function recoveryMetrics({ db }: HealthParts): Promise<Family[]> {
  return [
    gauge(
      'hookwarden_recently_lost_deliveries',
      'Missed deliveries whose recovery was given up in the last day.',
      await countRecentlyLost(db),
    ),
  ];
}
