import type { FailureCount } from '../../platform/failure-count.js';
import type { Quota } from '../../platform/github/rate-limit.js';
import type { Sql } from '../../platform/postgres/database.js';
import { storableJson, storableText } from '../../platform/text/safe-text.js';
import { BACKGROUND_TASKS, type FailureCounts } from './report.js';

export async function saveTrouble(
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
 * A failure that nothing has repeated for 2 hours is of a server that we no longer ask. A background
 * task is tried every few seconds, so a failure that is a minute old is of a process that has gone.
 */
export async function readTroubles(sql: Sql): Promise<FailureCounts> {
  const rows = await sql.query<FailureCount & { name: string }>(
    `SELECT name, failures_in_a_row AS failures, error FROM outside_status
     WHERE name <> 'rabbitmq'
       AND updated_at > now() - CASE WHEN name = ANY($1) THEN interval '1 minute' ELSE '2 hours' END`,
    [BACKGROUND_TASKS],
  );
  return Object.fromEntries(rows.map(({ name, ...trouble }) => [name, trouble]));
}

/** Why a worker process reaches no broker. One that still cannot says so again every few seconds. */
export async function readBrokerError(sql: Sql): Promise<string | undefined> {
  const [row] = await sql.query<{ error: string | null }>(
    `SELECT error FROM outside_status
     WHERE name = 'rabbitmq' AND updated_at > now() - interval '12 seconds'`,
  );
  return row?.error ?? undefined;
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
