import type { Sql } from '../../../platform/postgres/database.js';
import { fromNow } from '../../../platform/postgres/time.js';

// The lease that lets one check run at a time. It is a row and not an advisory lock, which would
// need a connection of its own, and which a frozen process would never give up.

/** A later attempt of the same run takes the lease from the earlier one. */
export async function takeCheckLease(
  sql: Sql,
  runId: string,
  holder: string,
  leaseMs: number,
): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE github_hook_check
     SET run_id = $1, holder = $2, held_until = ${fromNow('$3')}
     WHERE run_id = $1 OR held_until <= now() RETURNING 1`,
    [runId, holder, leaseMs],
  );
  return rows.length > 0;
}

/** False if someone else has the lease by now. */
export async function renewCheckLease(sql: Sql, holder: string, leaseMs: number): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE github_hook_check SET held_until = ${fromNow('$2')}
     WHERE holder = $1 RETURNING 1`,
    [holder, leaseMs],
  );
  return rows.length > 0;
}

export async function releaseCheckLease(sql: Sql, holder: string): Promise<void> {
  await sql.query(
    `UPDATE github_hook_check SET run_id = NULL, holder = NULL, held_until = '-infinity'
     WHERE holder = $1`,
    [holder],
  );
}
