import type { Sql, Transaction } from '../../../platform/postgres/database.js';
import { fromNow } from '../../../platform/postgres/time.js';
import {
  readDelivery,
  unreadDelivery,
  type Reading,
  type ReadOptions,
  type StoredDelivery,
} from '../../state/snapshots/read-delivery.js';
import { openBodies, type Bodies } from '../recent-bodies.js';
import { readBody, SLICE_BYTES } from './body.js';

// Every way out of `pending` is in this file.

export interface PendingDelivery {
  id: string;
  bytes: number;
  receivedAt: Date;
  /** Whether it has had to wait for a lock before. */
  postponed: boolean;
  /** See `beginAttempts`. */
  unfinishedAttempts: number;
}

const SUMMARY = `id, octet_length(body) AS bytes, received_at AS "receivedAt", postponed_until IS NOT NULL AS postponed,
  unfinished_attempts AS "unfinishedAttempts"`;

// Written to keep the planner on the primary key. Shown the number of ids, it scans a young table
// for each batch. Shown a plain `state`, it scans the whole backlog, which it takes to be small.
const PENDING_AMONG = `github_deliveries
  WHERE id = ANY(ARRAY(SELECT unnest($1::text[]))) AND state || '' = 'pending'`;

export function findPending(sql: Sql, ids: string[]): Promise<PendingDelivery[]> {
  return sql.query(`SELECT ${SUMMARY} FROM ${PENDING_AMONG} ORDER BY sequence`, [ids], {
    prepare: true,
  });
}

/** Looks past the rows that a worker is applying, so that a stuck one holds up no others. */
export function findOldestPending(sql: Sql, limit: number): Promise<PendingDelivery[]> {
  return sql.query(
    `SELECT ${SUMMARY} FROM github_deliveries
     WHERE state = 'pending' AND (postponed_until IS NULL OR postponed_until <= now())
     ORDER BY sequence LIMIT $1 FOR UPDATE SKIP LOCKED`,
    [limit],
  );
}

/**
 * Locks those that are still pending and that nobody else has, and reads them in arrival order.
 * Bodies that are not among `bodies` come as text, since bytes travel as hex, which is slow to decode. One that is not text
 * makes that a data error, so a delivery that is asked for alone comes as bytes.
 */
export async function takePending(
  sql: Transaction,
  ids: string[],
  options?: ReadOptions,
  bodies?: Bodies,
): Promise<Reading[]> {
  const inHand = openBodies(bodies);
  const select = (body: string) =>
    `SELECT id, event, encoding, received_at AS "receivedAt", octet_length(body) AS bytes, ${body} AS body
     FROM (SELECT * FROM ${PENDING_AMONG} ORDER BY sequence FOR UPDATE SKIP LOCKED) AS taken
     ORDER BY sequence`;
  const missing = ids.filter((id) => !inHand.has(id));
  if (ids.length > 1 || missing.length === 0)
    return sql.mapRows(
      select(`CASE WHEN id IN (SELECT unnest($2::text[])) THEN convert_from(body, 'UTF8') END`),
      [ids, missing],
      (row: StoredDelivery) =>
        inHand.get(row.id)?.((body) => readDelivery({ ...row, body }, options)) ??
        readDelivery(row, options),
    );
  const [row] = await sql.query<
    Omit<StoredDelivery, 'body'> & { bytes: number; body: Buffer | null }
  >(select(`CASE WHEN octet_length(body) <= ${SLICE_BYTES} THEN body END`), [ids]);
  if (!row) return [];
  return [readDelivery({ ...row, body: row.body ?? (await readBody(sql, row)) ?? '' }, options)];
}

/** Like `takePending`, but leaves the bodies unread, and gives each as dead. */
export function takeUnread(sql: Transaction, ids: string[], reason: string): Promise<Reading[]> {
  return sql.mapRows(
    `SELECT id, event FROM ${PENDING_AMONG} FOR UPDATE SKIP LOCKED`,
    [ids],
    (row) => unreadDelivery(row, reason),
  );
}

const FINISHED_FIELDS = [
  'id',
  'state',
  'reason',
  'action',
  'repositoryId',
  'repository',
  'subject',
];
/** Only a pull request's page looks deliveries up by their subject, so no other kind is kept. */
const NUMBERED_SUBJECT = `CASE WHEN starts_with(r.subject, 'issue:') THEN r.subject END`;

/** Ends deliveries that this transaction has taken. */
export async function finishTaken(sql: Sql, readings: Reading[]): Promise<void> {
  if (readings.length === 0) return;
  await sql.query(
    `UPDATE github_deliveries d
     SET state = r.state, reason = r.reason, action = r.action, repository_id = r."repositoryId",
       repository = r.repository, subject = ${NUMBERED_SUBJECT}, postponed_until = NULL, unfinished_attempts = 0,
       applied_at = CASE r.state WHEN 'applied' THEN statement_timestamp() END,
       dead_at = CASE r.state WHEN 'dead' THEN statement_timestamp() END
     FROM json_to_recordset($1) AS r (
       id text, state text, reason text, action text, "repositoryId" bigint, repository text, subject text)
     WHERE d.id = r.id AND d.id = ANY(ARRAY(SELECT unnest($2::text[])))`,
    [JSON.stringify(readings, FINISHED_FIELDS), readings.map(({ id }) => id)],
  );
}

/** For deliveries that 0.1.0 applied. */
export async function fillSubjects(sql: Sql, readings: Reading[]): Promise<void> {
  await sql.query(
    `UPDATE github_deliveries d SET subject = r.subject FROM json_to_recordset($1) AS r (id text, subject text)
     WHERE d.id = r.id AND ${NUMBERED_SUBJECT} IS NOT NULL`,
    [JSON.stringify(readings, ['id', 'subject'])],
  );
}

const IF_STILL_PENDING = `id IN (SELECT id FROM ${PENDING_AMONG} FOR UPDATE SKIP LOCKED)`;

export async function postpone(sql: Sql, id: string, delayMs: number): Promise<void> {
  await sql.query(
    `UPDATE github_deliveries SET postponed_until = ${fromNow('$2')}
     WHERE ${IF_STILL_PENDING}`,
    [[id], delayMs],
  );
}

/**
 * Counts an attempt before it begins, since one that kills the process cannot be counted after.
 * For `holdMs` no other may begin, or workers that race for a row would each count one.
 * Returns the ids that may go ahead.
 */
export async function beginAttempts(sql: Sql, ids: string[], holdMs: number): Promise<string[]> {
  if (ids.length === 0) return [];
  const rows = await sql.query<{ id: string }>(
    `UPDATE github_deliveries SET unfinished_attempts = unfinished_attempts + 1,
       postponed_until = ${fromNow('$2')}
     WHERE ${IF_STILL_PENDING}
       AND (unfinished_attempts = 0 OR coalesce(postponed_until <= now(), true))
     RETURNING id`,
    [ids, holdMs],
  );
  return rows.map(({ id }) => id);
}

/** Takes back attempts that the process lived through, and that left their delivery pending. */
export async function endAttempts(sql: Sql, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await sql.query(
    `UPDATE github_deliveries
     SET unfinished_attempts = greatest(unfinished_attempts - 1, 0), postponed_until = NULL
     WHERE ${IF_STILL_PENDING}`,
    [ids],
  );
}
