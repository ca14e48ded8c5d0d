import type { Sql } from '../../platform/postgres/database.js';
import type { Evaluation, Subject } from './rules/alert.js';

const SELECT = `SELECT subject, state, severity, detail, since, alerted_at AS "alertedAt",
  observed_at AS "observedAt", suspicion, forget_at AS "forgetAt" FROM alert_subjects`;

/** Until the transaction ends, nobody else changes a subject or adds to the queue. */
export async function lockAlerts(sql: Sql): Promise<void> {
  await sql.query(`SELECT pg_advisory_xact_lock(hashtext('hookwarden alerts'))`);
}

export function selectSubjects(sql: Sql, subjects: string[], now: Date): Promise<Subject[]> {
  return sql.query(`${SELECT} WHERE subject = ANY($1) OR forget_at <= $2`, [subjects, now]);
}

export function selectOtherSubjects(sql: Sql, prefix: string, but: string[]): Promise<Subject[]> {
  return sql.query(`${SELECT} WHERE starts_with(subject, $1) AND subject <> ALL($2)`, [
    prefix,
    but,
  ]);
}

export async function saveSubjects(sql: Sql, { changed, forgotten }: Evaluation): Promise<void> {
  await sql.query(
    `WITH forgotten AS (DELETE FROM alert_subjects WHERE subject = ANY($2))
     INSERT INTO alert_subjects
       (subject, state, severity, detail, since, alerted_at, suspicion, observed_at, forget_at)
     SELECT * FROM jsonb_to_recordset($1) AS given (subject text, state text, severity text,
       detail text, since timestamptz, "alertedAt" timestamptz, suspicion jsonb,
       "observedAt" timestamptz, "forgetAt" timestamptz)
     ON CONFLICT (subject) DO UPDATE SET state = excluded.state, severity = excluded.severity,
       detail = excluded.detail, since = excluded.since, alerted_at = excluded.alerted_at,
       suspicion = excluded.suspicion, observed_at = excluded.observed_at,
       forget_at = excluded.forget_at`,
    [JSON.stringify(changed), forgotten],
  );
}
