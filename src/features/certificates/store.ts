import {
  certificateFilter,
  certificateItem,
  type CertificateItem,
} from '../../contracts/certificates.js';
import type { Sql } from '../../platform/postgres/database.js';
import { defineList } from '../../platform/postgres/list.js';
import { storableJson } from '../../platform/text/safe-text.js';
import type { Config } from '../../runtime/config.js';
import { resolveTargets } from './target.js';

export const certificateList = defineList({
  item: certificateItem,
  from: 'certificates',
  filters: certificateFilter,
  conditions: {
    status: 'status = ?',
  },
  orderBy: ['target'],
  direction: 'ASC',
});

/** Each target's last result. There are as many rows as targets in the settings. */
export function listCertificates(sql: Sql): Promise<CertificateItem[]> {
  return sql.query(`SELECT ${certificateList.select} FROM certificates ORDER BY target`);
}

/** Returns the targets whose result was kept. One that another run has since outdated is not. */
export async function saveCertificates(sql: Sql, results: CertificateItem[]): Promise<Set<string>> {
  const rows = await sql.query<{ target: string }>(
    `INSERT INTO certificates AS c
       (target, status, severity, detail, expires_at, subject, issuer, attempts, checked_at)
     SELECT * FROM jsonb_to_recordset($1) AS given (target text, status text, severity text,
       detail text, "expiresAt" timestamptz, subject text, issuer text, attempts int,
       "checkedAt" timestamptz)
     ORDER BY target
     ON CONFLICT (target) DO UPDATE SET status = excluded.status, severity = excluded.severity,
       detail = excluded.detail, expires_at = coalesce(excluded.expires_at, c.expires_at),
       subject = coalesce(excluded.subject, c.subject), issuer = coalesce(excluded.issuer, c.issuer),
       attempts = excluded.attempts, checked_at = excluded.checked_at
     WHERE c.checked_at <= excluded.checked_at
     RETURNING target`,
    [storableJson(results)],
  );
  return new Set(rows.map(({ target }) => target));
}

export async function deleteOtherCertificates(sql: Sql, targets: string[]): Promise<void> {
  await sql.query('DELETE FROM certificates WHERE target <> ALL($1)', [targets]);
}

/** A removed target keeps its row until a worker process runs with the new settings. */
export const targetNames = ({ settings }: Config) =>
  resolveTargets(settings.workers.certificates.targets).map(({ name }) => name);
