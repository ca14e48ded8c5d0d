import { epochSeconds, gauge, type Family } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import { listQuotas } from '../../runtime/health/store.js';

/** An App has a quota for each installation. Those with the least share left are listed first. */
const MAX_QUOTAS = 20;

export async function readQuotas(sql: Sql): Promise<Family[]> {
  const quotas = (await listQuotas(sql)).slice(0, MAX_QUOTAS);
  const each = (read: (quota: (typeof quotas)[number]) => number | undefined) =>
    quotas.map((quota) => ({ labels: { quota: quota.name }, value: read(quota) }));
  return [
    gauge(
      'hookwarden_github_quota_remaining',
      "Requests left of a quota, by GitHub's latest answer.",
      each(({ remaining }) => remaining),
    ),
    gauge(
      'hookwarden_github_quota_limit',
      'Requests that a quota allows in an hour.',
      each(({ limit }) => limit),
    ),
    gauge(
      'hookwarden_github_quota_reset_timestamp_seconds',
      'When a quota is full again.',
      each(({ resetAt }) => epochSeconds(resetAt)),
    ),
  ];
}
