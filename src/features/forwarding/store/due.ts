import type { Lateness } from '../../../contracts/deliveries.js';
import { staysRecent } from '../../../core/deliveries/recent-bodies.js';
import type { Delivery } from '../../../core/deliveries/rules/delivery.js';
import { FIRST_IN_LINE } from '../../../platform/postgres/claim.js';
import { sqlState, type Sql } from '../../../platform/postgres/database.js';
import type { Attempted } from '../rules/outcome.js';
import type { Target } from '../settings.js';

// What a sender reads. It holds its destination's lease, so it claims no single row.

/** The start of the key of a forward that waits for no other. No subject starts with it. */
const UNORDERED = '#';
/** An earlier delivery that is further back than this in the pending ones is not waited for. */
const PENDING_SEEN = 1000;
const PREPARE = { prepare: true };

/** The form that the indexes by subject have. No other index matches it, so the planner cannot stray. */
export const isAbout = (destination: string, subject: string) =>
  `subject IS NOT NULL AND destination || ' ' || subject = ${destination} || ' ' || ${subject}`;

/** The form that all indexes of pending forwards have, but the one by time. The migration says why. */
export const IS_PENDING = `state || '' = 'pending'`;

/** Up to twice `limit` of a destination's pending forwards, with the oldest among them. One that is untried is due from when it is owed. */
export const oldestPending = (destination: string, limit: number) => `
  (SELECT ctid, delivery_id, attempts, owed_at FROM forwards WHERE destination = ${destination} AND state = 'pending'
   ORDER BY next_attempt_at, sequence LIMIT ${limit})
  UNION (SELECT ctid, delivery_id, attempts, owed_at FROM forwards WHERE destination = ${destination} AND ${IS_PENDING} AND attempts > 0
   ORDER BY owed_at LIMIT ${limit})`;

/** A place in the order in which forwards fall due. */
export interface Position {
  dueAt: string;
  sequence: string;
}
export const START: Position = { dueAt: '-infinity', sequence: '0' };

/** The keys of the due forwards after a position, from the oldest on, or from the newest back. */
export function findDue(
  sql: Sql,
  { name, order }: Target,
  after: Position,
  { limit, newest }: { limit: number; newest?: boolean },
): Promise<(Position & { key: string })[]> {
  const direction = newest ? 'DESC' : 'ASC';
  return sql.query(
    `SELECT next_attempt_at::text AS "dueAt", sequence,
       coalesce(CASE WHEN $5 THEN subject END, '${UNORDERED}' || delivery_id) AS key
     FROM forwards
     WHERE destination = $1 AND state = 'pending' AND next_attempt_at <= now()
       AND (next_attempt_at, sequence) > ($2::timestamptz, $3::bigint)
     ORDER BY next_attempt_at ${direction}, sequence ${direction} LIMIT $4`,
    [name, after.dueAt, after.sequence, limit, order !== 'none'],
    FIRST_IN_LINE,
  );
}

export interface PendingForward extends Omit<Attempted, 'isLate'> {
  key: string;
  id: string;
  pullRequestId: string | null;
  /** As text, which keeps its microseconds. A replay changes it. */
  owedAt: string;
  late: Lateness | null;
  isDue: boolean;
  /** Whether its `orderWait` still runs. */
  mayWait: boolean;
  /** Whether a delivery that was received before it is not applied yet. */
  followsPending: boolean;
}

const PENDING = `delivery_id AS id, pull_request_id AS "pullRequestId", owed_at::text AS "owedAt", attempts,
  date_part('epoch', owed_at) * 1000 AS "owedAtMs", holds_subject AS "holdsSubject",
  failed_at_ms AS "failedAtMs", next_attempt_at <= now() AS "isDue"`;

/**
 * The first forwards of each key, in the order received, without those that were passed and are
 * backing off. It is one statement, so a delivery is seen either as pending or as a forward.
 */
export function findPending(
  sql: Sql,
  target: Target,
  wanted: { key: string; limit: number }[],
): Promise<PendingForward[]> {
  const ordered = wanted.filter(({ key }) => !key.startsWith(UNORDERED));
  const unordered = wanted.filter(({ key }) => key.startsWith(UNORDERED));
  return sql.query(
    `WITH unapplied AS MATERIALIZED (
       SELECT min(received_at) AS since FROM (
         SELECT received_at, source, released_at FROM github_deliveries
         WHERE state = 'pending' ORDER BY sequence LIMIT ${PENDING_SEEN}) AS first
       WHERE source <> 'recovered' AND released_at IS NULL)
     (SELECT key, ${PENDING},
        coalesce(late, CASE WHEN (received_at, received_sequence) < (last_at, last_sequence)
          AND (last_failure IS DISTINCT FROM 'unanswered' OR EXISTS (
             SELECT FROM forwards later WHERE ${isAbout('$1', 'key')} AND last_attempt_at IS NOT NULL AND failure IS DISTINCT FROM 'unanswered'
               AND (later.received_at, later.received_sequence) > (pending.received_at, pending.received_sequence)))
           THEN CASE WHEN holds_subject THEN 'overtaken' ELSE 'passed' END END) AS late,
        owed_at > now() - $5 * interval '1 ms' AS "mayWait",
        coalesce(received_at >= (SELECT since FROM unapplied), false) AS "followsPending",
         CASE WHEN last_at IS NOT NULL THEN (SELECT failed_at_ms FROM forwards WHERE ${isAbout('$1', 'key')} AND ${IS_PENDING}
           ORDER BY received_at, received_sequence LIMIT 1) END AS "firstFailedAtMs"
      FROM unnest($2::text[], $3::int[]) AS wanted (key, most)
      LEFT JOIN LATERAL (
        SELECT received_at AS last_at, received_sequence AS last_sequence, failure AS last_failure FROM forwards
        WHERE ${isAbout('$1', 'key')} AND last_attempt_at IS NOT NULL
        ORDER BY received_at DESC, received_sequence DESC LIMIT 1) AS attempted ON true,
      LATERAL (
        SELECT * FROM forwards
        WHERE ${isAbout('$1', 'key')} AND ${IS_PENDING}
          AND ($6 OR holds_subject OR next_attempt_at <= now())
        ORDER BY received_at, received_sequence LIMIT most) AS pending
      ORDER BY received_at, received_sequence)
     UNION ALL
     SELECT key, ${PENDING}, late, false, false, NULL
     FROM unnest($4::text[]) AS key,
       LATERAL (SELECT * FROM forwards WHERE delivery_id = substr(key, 2) AND destination = $1 LIMIT 1) AS one
     WHERE state = 'pending'`,
    [
      target.name,
      ordered.map(({ key }) => key),
      ordered.map(({ limit }) => limit),
      unordered.map(({ key }) => key),
      target.orderWait,
      target.order === 'strict',
    ],
    PREPARE,
  );
}

export type Content = Pick<Delivery, 'id' | 'event' | 'encoding' | 'headers' | 'receivedAt'> & {
  bytes: number;
  /** Null if it is not loaded ahead. */
  body: Buffer | null;
};

/** With the bodies of up to `eachBytes` that this process does not have, for as long as they fit in `totalBytes`. */
export async function readContents(
  sql: Sql,
  ids: string[],
  { eachBytes, totalBytes }: { eachBytes: number; totalBytes: number },
): Promise<Content[]> {
  const select = (body: string) =>
    sql.query<Omit<Content, 'body'> & { body: Buffer | string | null }>(
      `SELECT id, event, encoding, headers, bytes, received_at AS "receivedAt", CASE
         WHEN bytes <= $2 AND NOT is_recent AND sum(bytes) FILTER (WHERE bytes <= $2 AND NOT is_recent) OVER (ORDER BY place) <= $3 THEN ${body} END AS body
       FROM unnest($1::text[], $4::boolean[]) WITH ORDINALITY AS asked (id, is_recent, place),
         LATERAL (SELECT event, encoding, headers, received_at, body, octet_length(body) AS bytes
                  FROM github_deliveries WHERE id = asked.id LIMIT 1) AS delivery`,
      [ids, eachBytes, totalBytes, ids.map(staysRecent)],
      PREPARE,
    );
  // Bytes travel as hex, at twice the size, so they are asked for only if a body is not text.
  const rows = await select(`convert_from(body, 'UTF8')`).catch((error: unknown) => {
    if (!sqlState(error)?.startsWith('22')) throw error;
    return select('body');
  });
  return rows.map((row) =>
    Object.assign(row, { body: typeof row.body === 'string' ? Buffer.from(row.body) : row.body }),
  );
}
