import { countRows } from '../../../platform/postgres/count.js';
import type { Sql } from '../../../platform/postgres/database.js';

const BACKLOGS = {
  pendingDeliveries: `github_deliveries WHERE state = 'pending'`,
  heldDeliveries: `github_deliveries WHERE state = 'held'`,
} as const;

/** For a worker's definition: counts the rows that wait for it. Each has a partial index. */
export function backlogOf(kind: keyof typeof BACKLOGS) {
  return (sql: Sql) => countRows(sql, BACKLOGS[kind]);
}

export async function countPendingForwards(sql: Sql): Promise<number> {
  const [row] = await sql.query<{ count: number | null }>(
    'SELECT sum(pending)::int AS count FROM forward_counts',
  );
  return row?.count ?? 0;
}

export interface Backlog {
  oldestPendingAt: Date | null;
  /** In the last day, so that an alert about them ends. */
  recentlyDead: number;
}

export async function readBacklog(sql: Sql): Promise<Backlog> {
  // A delivery that waited at the broker keeps its time, so the first in line need not be the oldest.
  const [row] = await sql.query<Backlog>(
    `SELECT
       (SELECT min(coalesce(released_at, received_at)) FROM (
          SELECT released_at, received_at FROM ${BACKLOGS.pendingDeliveries} ORDER BY sequence LIMIT 100
        ) first) AS "oldestPendingAt",
       (SELECT count(*)::int FROM github_deliveries
        WHERE state = 'dead' AND coalesce(dead_at, received_at) > now() - interval '1 day') AS "recentlyDead"`,
  );
  return row as Backlog;
}
