import type { LogEntry } from '../../../core/deliveries/github-log.js';
import { claimStatement, unlockedRows } from '../../../platform/postgres/claim.js';
import { countRows } from '../../../platform/postgres/count.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { backoffSql, fromNow } from '../../../platform/postgres/time.js';
import { storableText } from '../../../platform/text/safe-text.js';

// Every change to the state of a missed delivery is in this file.

export interface Attempt {
  id: string;
  logId: string;
  event: string;
  /** Counts this one. */
  attempts: number;
  /** The wait before the next one. */
  delayMs: number;
}

export interface AttemptRules {
  /** Null if attempts fetch, and so may be made without limit. */
  maxRedeliveries: number | null;
  delayMs: number;
  maxDelayMs: number;
  /** The shortest lease on a row during an attempt, however short its delay. */
  holdMs: number;
}

const TABLE = 'github_missed_deliveries m';
const IS_STORED = 'EXISTS (SELECT FROM github_deliveries d WHERE d.id = m.id)';
const IS_DUE = `state = 'pending' AND next_attempt_at <= now()`;

/** Ends the rows in this state whose delivery has come by another way. */
export async function markArrived(sql: Sql, from: 'pending' | 'lost'): Promise<void> {
  await sql.query(
    `UPDATE github_missed_deliveries SET state = 'arrived', reason = NULL, finished_at = now()
     WHERE ${unlockedRows(TABLE, 'id', `state = $1 AND ${IS_STORED}`)}`,
    [from],
  );
}

async function giveUp(sql: Sql, condition: string, value: unknown, reason: string) {
  const rows = await sql.query<{ id: string }>(
    `UPDATE github_missed_deliveries
     SET state = 'lost', finished_at = now(), reason = $2 || coalesce(' Last failure: ' || reason, '')
     WHERE ${unlockedRows(TABLE, 'id', condition)} RETURNING id`,
    [value, reason],
  );
  return rows.length;
}

export function markExpiredAsLost(sql: Sql, time: Date, reason: string): Promise<number> {
  return giveUp(sql, `state = 'pending' AND delivered_at < $1`, time, reason);
}

/** Waits until the row is due, which gives the last redelivery its time to arrive. */
export function markExhaustedAsLost(sql: Sql, times: number, reason: string): Promise<number> {
  return giveUp(sql, `${IS_DUE} AND redeliveries >= $1`, times, reason);
}

export async function findDueSources(sql: Sql): Promise<Set<string>> {
  const query = `SELECT DISTINCT source FROM github_missed_deliveries WHERE ${IS_DUE}`;
  return new Set((await sql.query<{ source: string }>(query)).map(({ source }) => source));
}

export function findDue(sql: Sql, sources: string[]): Promise<{ id: string; event: string }[]> {
  return sql.query(
    `SELECT id, event FROM github_missed_deliveries m
     WHERE ${IS_DUE} AND source = ANY($1) AND NOT ${IS_STORED} ORDER BY next_attempt_at`,
    [sources],
  );
}

/**
 * Takes the row that has been due longest. The attempt is counted and the next one scheduled before
 * GitHub is asked, so other workers pass the row by, and a crash cannot cause an extra redelivery.
 */
export async function beginAttempt(
  sql: Sql,
  source: string,
  { maxRedeliveries, delayMs, maxDelayMs, holdMs }: AttemptRules,
) {
  const delayAfter = (attempts: string) => backoffSql({ initial: '$3', max: '$4' }, attempts);
  const claim = claimStatement({
    table: TABLE,
    due: `source = $1 AND ${IS_DUE} AND ($2::int IS NULL OR redeliveries < $2) AND NOT ${IS_STORED}`,
    orderBy: 'next_attempt_at, log_id',
    limit: '1',
    lease: { column: 'next_attempt_at', ms: `greatest(${delayAfter('attempts + 1')}, $5)` },
    set: 'attempts = attempts + 1, redeliveries = redeliveries + ($2::int IS NOT NULL)::int',
    returning: `id, log_id AS "logId", event, attempts, ${delayAfter('attempts')} AS "delayMs"`,
  });
  const values = [source, maxRedeliveries, delayMs, maxDelayMs, holdMs];
  return (await sql.query<Attempt>(claim, values))[0];
}

const STILL_OURS = `id = $1 AND attempts = $2 AND state = 'pending'`;

/** Gives back an attempt that GitHub never acted on. */
export async function undoAttempt(
  sql: Sql,
  { id, attempts }: Attempt,
  { wasRedelivery, waitMs }: { wasRedelivery: boolean; waitMs: number },
): Promise<void> {
  await sql.query(
    `UPDATE github_missed_deliveries
     SET attempts = attempts - 1, redeliveries = redeliveries - $3::boolean::int,
       next_attempt_at = ${fromNow('$4')}
     WHERE ${STILL_OURS}`,
    [id, attempts, wasRedelivery, waitMs],
  );
}

/** Leaves the row pending, to be tried again after its delay. */
export async function endAttempt(
  sql: Sql,
  { id, attempts, delayMs }: Attempt,
  failure: string | null,
): Promise<void> {
  await sql.query(
    `UPDATE github_missed_deliveries
     SET reason = $3, next_attempt_at = ${fromNow('$4')} WHERE ${STILL_OURS}`,
    [id, attempts, failure && storableText(failure), delayMs],
  );
}

export async function markLost(sql: Sql, { id, attempts }: Attempt, reason: string): Promise<void> {
  await sql.query(
    `UPDATE github_missed_deliveries SET state = 'lost', reason = $3, finished_at = now()
     WHERE ${STILL_OURS}`,
    [id, attempts, reason],
  );
}

/** Belongs in the transaction that stores the delivery. */
export async function markRecovered(sql: Sql, id: string): Promise<void> {
  await sql.query(
    `UPDATE github_missed_deliveries SET state = 'recovered', reason = NULL, finished_at = now()
     WHERE id = $1`,
    [id],
  );
}

/** Makes recorded deliveries due now and with fresh attempts, under the entry that was just seen. */
export async function reopenRecoveries(
  sql: Sql,
  source: string,
  entries: LogEntry[],
): Promise<void> {
  await sql.query(
    `UPDATE github_missed_deliveries m
     SET state = 'pending', source = $1, log_id = e."logId", delivered_at = e."deliveredAt",
       attempts = 0, redeliveries = 0, reason = NULL, finished_at = NULL,
       next_attempt_at = least(e."deliveredAt", now())
     FROM jsonb_to_recordset($2) AS e (guid text, "logId" bigint, "deliveredAt" timestamptz)
     WHERE m.id = e.guid AND NOT ${IS_STORED}`,
    [source, JSON.stringify(entries)],
  );
}

export const countPendingRecoveries = (sql: Sql) =>
  countRows(sql, `${TABLE} WHERE state = 'pending'`);
