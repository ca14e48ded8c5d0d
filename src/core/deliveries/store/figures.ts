import type { Sql } from '../../../platform/postgres/database.js';

const LAG_SAMPLE_ROWS = 5000;

/**
 * These quantiles of the seconds from receipt to applied, over the last deliveries applied in the
 * past 5 minutes. Empty if there are none. A held delivery counts from its release.
 */
export async function readLagSeconds(sql: Sql, quantiles: number[]): Promise<number[]> {
  const [row] = await sql.query<{ seconds: number[] | null }>(
    `SELECT percentile_disc($1::float8[]) WITHIN GROUP (ORDER BY seconds) AS seconds FROM (
       SELECT greatest(0, date_part('epoch', applied_at - coalesce(released_at, received_at))) AS seconds
       FROM github_deliveries WHERE applied_at > now() - interval '5 minutes'
       ORDER BY applied_at DESC LIMIT $2
     ) recent`,
    [quantiles, LAG_SAMPLE_ROWS],
  );
  return row?.seconds ?? [];
}

export async function countUnapplied(
  sql: Sql,
): Promise<Partial<Record<'pending' | 'held' | 'dead', number>>> {
  const rows = await sql.query<{ state: string; count: number }>(
    `SELECT state, count(*)::int FROM github_deliveries WHERE state <> 'applied' GROUP BY state`,
  );
  return Object.fromEntries(rows.map(({ state, count }) => [state, count]));
}

export async function countInState(sql: Sql, state: string): Promise<number> {
  const [row] = await sql.query<{ count: number }>(
    'SELECT count(*)::int FROM github_deliveries WHERE state = $1',
    [state],
  );
  return row?.count ?? 0;
}
