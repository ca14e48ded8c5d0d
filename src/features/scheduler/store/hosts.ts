import type { Sql } from '../../../platform/postgres/database.js';
import { fromNow } from '../../../platform/postgres/time.js';

export interface HostLease {
  host: string;
  executorId: string;
}

/** Takes or renews a host's lease. Undefined if another process has it. */
export async function acquireHostLease(
  sql: Sql,
  { host, executorId }: HostLease,
  terms: { leaseMs: number; mayTakeOver: boolean; selectors: Record<string, string> },
) {
  const [row] = await sql.query<{ hasProjects: boolean }>(
    `INSERT INTO scheduler_hosts AS h (host, executor_id, lease_until, selectors)
     VALUES ($1, $2, ${fromNow('$3')}, $4)
     ON CONFLICT (host) DO UPDATE SET executor_id = excluded.executor_id,
       lease_until = excluded.lease_until, selectors = excluded.selectors
     WHERE h.executor_id = $2 OR ($5 AND h.lease_until < now())
     RETURNING EXISTS (SELECT FROM projects WHERE host = $1) AS "hasProjects"`,
    [host, executorId, terms.leaseMs, JSON.stringify(terms.selectors), terms.mayTakeOver],
  );
  return row;
}

export async function releaseHostLease(sql: Sql, { host, executorId }: HostLease): Promise<void> {
  await sql.query('DELETE FROM scheduler_hosts WHERE host = $1 AND executor_id = $2', [
    host,
    executorId,
  ]);
}

export async function hasExecutor(sql: Sql, host: string): Promise<boolean> {
  const text = 'SELECT FROM scheduler_hosts WHERE host = $1 AND lease_until > now()';
  return (await sql.query(text, [host])).length > 0;
}

export function listHosts(sql: Sql): Promise<{ host: string; served: boolean }[]> {
  return sql.query(
    `SELECT DISTINCT host, coalesce(lease_until > now(), false) AS served
     FROM projects LEFT JOIN scheduler_hosts USING (host) WHERE NOT paused`,
  );
}

/**
 * The id of project `$1`, if it is active and `$2` is still its executor. The lock makes a pause, a
 * removal or a takeover come wholly before a command's start, or wholly after it.
 */
export const MAY_START = `SELECT p.id FROM projects p JOIN scheduler_hosts h USING (host)
  WHERE p.id = $1 AND NOT p.paused AND h.executor_id = $2 FOR SHARE`;
