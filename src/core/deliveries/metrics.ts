import { SECOND } from '../../platform/duration.js';
import { gauge, summary, type Family } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import { readBacklog } from './store/backlogs.js';
import { countUnapplied, readLagSeconds } from './store/figures.js';

const QUANTILES = [0.5, 0.9, 0.99, 1];

export async function readLag(sql: Sql): Promise<Family[]> {
  const seconds = await readLagSeconds(sql, QUANTILES);
  return [
    summary(
      'hookwarden_apply_lag_seconds',
      'Time from receipt to applied, over recently applied deliveries. Absent if there are none.',
      QUANTILES.map((quantile, index) => ({ labels: { quantile }, value: seconds[index] })),
    ),
  ];
}

export async function readDeliveries(sql: Sql, maxPendingAgeMs: number): Promise<Family[]> {
  const { pending = 0, held = 0, dead = 0 } = await countUnapplied(sql);
  const { oldestPendingAt, recentlyDead } = await readBacklog(sql);
  const ageMs = oldestPendingAt ? Math.max(0, Date.now() - oldestPendingAt.getTime()) : 0;
  return [
    gauge('hookwarden_pending_deliveries', 'Deliveries that wait to be applied.', pending),
    gauge('hookwarden_held_deliveries', 'Deliveries held for their source address.', held),
    gauge('hookwarden_dead_deliveries', 'Stored deliveries that could not be applied.', dead),
    gauge(
      'hookwarden_recently_dead_deliveries',
      'Deliveries that died in the last day.',
      recentlyDead,
    ),
    gauge(
      'hookwarden_oldest_pending_age_seconds',
      'How long the oldest pending delivery has waited. 0 if none is pending.',
      ageMs / SECOND,
    ),
    gauge(
      'hookwarden_pending_age_threshold_seconds',
      'The setting health.maxPendingAge.',
      maxPendingAgeMs / SECOND,
    ),
  ];
}
