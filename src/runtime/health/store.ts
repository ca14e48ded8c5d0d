import type { FailureCount } from '../../platform/failure-count.js';
import type { Quota } from '../../platform/github/rate-limit.js';
import type { Sql } from '../../platform/postgres/database.js';
import { storableJson, storableText } from '../../platform/text/safe-text.js';
import { EXTERNAL_SERVERS, type FailureCounts } from './report.js';

export async function saveFailureCount(
  sql: Sql,
  name: string,
  { failures, error }: FailureCount,
): Promise<void> {
  await sql.query(
    `INSERT INTO outside_status (name, failures_in_a_row, error) VALUES ($1, $2, $3)
     ON CONFLICT (name) DO UPDATE SET failures_in_a_row = $2, error = $3, updated_at = now()`,
    [name, failures, error && storableText(error)],
  );
}

/**
 * Leaves out the counts that have expired. After 2 hours without a repeat, an external server is one
 * that we no longer call. The broker and background tasks are tried every few seconds, so an old
 * failure of theirs comes from a process that has exited.
 */
export async function readFailureCounts(sql: Sql): Promise<FailureCounts> {
  const rows = await sql.query<FailureCount & { name: string }>(
    `SELECT name, failures_in_a_row AS failures, error FROM outside_status
     WHERE updated_at > now() - CASE WHEN name = ANY($1) THEN interval '2 hours'
                                     WHEN name = 'rabbitmq' THEN '12 seconds' ELSE '1 minute' END`,
    [EXTERNAL_SERVERS],
  );
  return Object.fromEntries(rows.map(({ name, ...count }) => [name, count]));
}

export async function saveQuotas(sql: Sql, quotas: Map<string, Quota>): Promise<void> {
  await sql.query(
    `INSERT INTO github_quotas AS stored (name, hourly_limit, remaining, reset_at)
     SELECT name, "limit", remaining, to_timestamp("resetAtMs" / 1000.0)
     FROM jsonb_to_recordset($1) AS q (name text, "limit" int, remaining int, "resetAtMs" bigint)
     ORDER BY name
     ON CONFLICT (name) DO UPDATE
     SET hourly_limit = excluded.hourly_limit, remaining = excluded.remaining, reset_at = excluded.reset_at
     WHERE (excluded.reset_at, -excluded.remaining) > (stored.reset_at, -stored.remaining)`,
    [storableJson([...quotas].map(([name, quota]) => ({ name, ...quota })))],
  );
}

/** Those whose hour has not ended, with the least share left first. */
export function listQuotas(
  sql: Sql,
): Promise<{ name: string; limit: number; remaining: number; resetAt: Date }[]> {
  return sql.query(
    `SELECT name, hourly_limit AS "limit", remaining, reset_at AS "resetAt" FROM github_quotas
     WHERE reset_at > now() ORDER BY remaining::float / greatest(hourly_limit, 1), name`,
  );
}
