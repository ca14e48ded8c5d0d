import { CERTIFICATE_STATUSES } from '../../contracts/certificates.js';
import { epochSeconds, gauge, oneOf, type Family } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Config } from '../../runtime/config.js';
import { listCertificates, targetNames } from './store.js';

export async function readCertificates(sql: Sql, config: Config): Promise<Family[]> {
  const names = targetNames(config);
  const results = (await listCertificates(sql)).filter(({ target }) => names.includes(target));
  const times = (field: 'expiresAt' | 'checkedAt') =>
    results.map((item) => ({ labels: { target: item.target }, value: epochSeconds(item[field]) }));
  return [
    gauge(
      'hookwarden_certificate_status',
      "What a target's last probe found.",
      results.flatMap(({ target, status }) =>
        oneOf('status', CERTIFICATE_STATUSES, status, { target }),
      ),
    ),
    gauge(
      'hookwarden_certificate_expiry_timestamp_seconds',
      'The earliest expiry in the chain that a target last showed.',
      times('expiresAt'),
    ),
    gauge(
      'hookwarden_certificate_probe_timestamp_seconds',
      'When a target was last probed.',
      times('checkedAt'),
    ),
  ];
}
