import { FORWARDS_CHANNEL, RESTART_FORWARD } from '../../../core/deliveries/store/replay.js';
import type { Database, Sql } from '../../../platform/postgres/database.js';
import { fromNow } from '../../../platform/postgres/time.js';
import { storableJson } from '../../../platform/text/safe-text.js';
import type { Stats } from '../rules/outcome.js';
import { IS_PENDING, oldestPending } from './due.js';

/** The payload of a notification that an operator has changed a destination. */
export const STEERED = 'steered';

export interface DestinationRow {
  paused: boolean;
  /** How often an operator has asked for a retry. */
  retries: number;
  stats: Partial<Stats>;
}

export interface SenderLease {
  name: string;
  senderId: string;
}

/** Undefined if another sender has the destination. */
export async function takeLease(
  sql: Sql,
  { name, senderId }: SenderLease,
  leaseMs: number,
): Promise<DestinationRow | undefined> {
  const [row] = await sql.query<DestinationRow>(
    `INSERT INTO destinations AS d (name, sender_id, lease_until) VALUES ($1, $2, ${fromNow('$3')})
     ON CONFLICT (name) DO UPDATE SET sender_id = $2, lease_until = excluded.lease_until
     WHERE d.lease_until <= now()
     RETURNING paused, retries, stats`,
    [name, senderId, leaseMs],
  );
  return row;
}

/** Stores the stats too. A lease of 0 ms is a release. Undefined if another sender has taken over. */
export async function renewLease(
  sql: Sql,
  { name, senderId }: SenderLease,
  leaseMs: number,
  stats: Stats,
): Promise<DestinationRow | undefined> {
  const [row] = await sql.query<DestinationRow>(
    `UPDATE destinations SET lease_until = ${fromNow('$3')}, stats = $4
     WHERE name = $1 AND sender_id = $2 RETURNING paused, retries, stats`,
    [name, senderId, leaseMs, storableJson(stats)],
  );
  return row;
}

async function steer(sql: Sql, name: string, change: string): Promise<void> {
  await sql.query('INSERT INTO destinations (name) VALUES ($1) ON CONFLICT DO NOTHING', [name]);
  await sql.query(
    `UPDATE destinations SET ${change} WHERE name = $1 RETURNING pg_notify('${FORWARDS_CHANNEL}', '${STEERED}')`,
    [name],
  );
}

export function setPaused(sql: Sql, name: string, paused: boolean): Promise<void> {
  const resume = 'paused = false, resumed_at = CASE WHEN paused THEN now() ELSE resumed_at END';
  return steer(sql, name, paused ? 'paused = true' : resume);
}

/** Ends the backoff of each of a destination's pending forwards. */
export async function makeDue(sql: Sql, name: string): Promise<void> {
  await sql.query(
    `UPDATE forwards SET next_attempt_at = now() WHERE (delivery_id, destination) IN (
       SELECT delivery_id, destination FROM forwards
       WHERE destination = $1 AND state = 'pending' AND next_attempt_at > now() FOR UPDATE SKIP LOCKED)`,
    [name],
  );
}

/** Makes all that is pending or set aside due now, and ends a pause that the destination asked for. */
export function retryForwards(db: Database, name: string): Promise<void> {
  return db.transaction(async (sql) => {
    await makeDue(sql, name);
    await sql.query(
      `UPDATE forwards SET ${RESTART_FORWARD} WHERE destination = $1 AND state = 'set_aside'`,
      [name],
    );
    await steer(sql, name, `retries = retries + 1, stats = stats - 'throttledUntilMs'`);
  });
}

export interface StoredDestination {
  name: string;
  paused: boolean;
  resumedAt: Date | null;
  stats: Partial<Stats>;
  /** The oldest of the pending forwards that it has rejected. */
  rejected: {
    event: string;
    attempts: number;
    owedAtMs: number;
    lastAttemptMs: number;
    status: number | null;
    result: string;
  }[];
  /** Its two oldest pending forwards. */
  oldest: { id: string; attempts: number; owedAtMs: number }[];
  recentlySetAside: number;
}

/** One row for each name. It reads a bounded number of forwards, however many are pending. */
export function readDestinations(sql: Sql, names: string[]): Promise<StoredDestination[]> {
  return sql.query(
    `SELECT name, coalesce(paused, false) AS paused, resumed_at AS "resumedAt", coalesce(stats, '{}') AS stats,
       (SELECT coalesce(json_agg(oldest ORDER BY "owedAtMs"), '[]') FROM (
          SELECT delivery_id AS id, attempts, date_part('epoch', owed_at) * 1000 AS "owedAtMs" FROM (${oldestPending('name', 10)}) AS first
          ORDER BY owed_at LIMIT 2) AS oldest) AS oldest,
       (SELECT coalesce(json_agg(rejected ORDER BY "owedAtMs"), '[]') FROM (
          SELECT (SELECT event FROM github_deliveries WHERE id = delivery_id), attempts, date_part('epoch', owed_at) * 1000 AS "owedAtMs",
            date_part('epoch', last_attempt_at) * 1000 AS "lastAttemptMs", attempt_log -> -1 -> 'status' AS status, last_result AS result
          FROM forwards WHERE destination = name AND ${IS_PENDING} AND failure = 'rejected' ORDER BY owed_at LIMIT 100) AS rejected) AS rejected,
       (SELECT count(*)::int FROM (
          SELECT FROM forwards WHERE destination = name AND state = 'set_aside'
            AND finished_at > now() - interval '1 day' LIMIT 100000) AS recent) AS "recentlySetAside"
     FROM unnest($1::text[]) WITH ORDINALITY AS asked (name, place) LEFT JOIN destinations USING (name)
     ORDER BY place`,
    [names],
    { prepare: true },
  );
}

export async function countForwards(sql: Sql, name: string) {
  const [row] = await sql.query<{ backlog: number; setAside: number }>(
    `SELECT coalesce(sum(pending), 0)::int AS backlog, coalesce(sum(set_aside), 0)::int AS "setAside" FROM forward_counts WHERE destination = $1`,
    [name],
  );
  return row as NonNullable<typeof row>;
}

export async function findWithBacklog(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ destination: string }>(
    'SELECT destination FROM forward_counts GROUP BY destination HAVING sum(pending) > 0',
  );
  return rows.map(({ destination }) => destination);
}
