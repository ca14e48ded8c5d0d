import type { Delivery } from '../../core/deliveries/rules/delivery.js';
import type { Database, Sql } from '../../platform/postgres/database.js';
import { storableText } from '../../platform/text/safe-text.js';

const MS = `interval '1 ms'`;
export interface Forward extends Pick<Delivery, 'id' | 'event' | 'encoding' | 'headers' | 'body'> {
  destination: string;
  pullRequestId: string | null;
  attempts: number;
  owedAt: Date;
}

/** Leases the forwards that are due, oldest first. After a crash they are due again at the lease's end. */
export function claimForwards(
  sql: Sql,
  destination: string,
  limit: number,
  leaseMs: number,
): Promise<Forward[]> {
  return sql.query(
    `WITH due AS (
       SELECT delivery_id FROM forwards WHERE destination = $1 AND state = 'pending' AND next_attempt_at <= now()
       ORDER BY next_attempt_at, sequence LIMIT $2 FOR UPDATE SKIP LOCKED
     ), claimed AS (
       UPDATE forwards f SET attempts = attempts + 1, last_attempt_at = now(), next_attempt_at = now() + $3 * ${MS}
       FROM due WHERE f.destination = $1 AND f.delivery_id = due.delivery_id RETURNING f.*
     )
     SELECT d.id, d.event, d.encoding, d.headers, d.body, c.destination, c.attempts,
       c.pull_request_id AS "pullRequestId", c.owed_at AS "owedAt"
     FROM claimed c JOIN github_deliveries d ON d.id = c.delivery_id ORDER BY c.sequence`,
    [destination, limit, leaseMs],
  );
}

export type ForwardEnd =
  { state: 'delivered' | 'set_aside' } | { state: 'pending'; waitMs: number };

/** Does nothing if the forward was replayed or taken over since this attempt began. */
async function endAttempt(
  sql: Sql,
  forward: Forward,
  end: ForwardEnd,
  result: string,
): Promise<void> {
  await sql.query(
    `UPDATE forwards SET state = $4, last_result = $5, next_attempt_at = now() + $6 * ${MS},
       finished_at = CASE WHEN $4 <> 'pending' THEN now() END
     WHERE delivery_id = $1 AND destination = $2 AND attempts = $3 AND state = 'pending'`,
    [
      forward.id,
      forward.destination,
      forward.attempts,
      end.state,
      storableText(result),
      end.state === 'pending' ? end.waitMs : 0,
    ],
  );
}

export function recordAttempt(
  db: Database,
  forward: Forward,
  end: ForwardEnd,
  result: string,
): Promise<void> {
  const { pullRequestId } = forward;
  if (end.state !== 'delivered' || pullRequestId === null)
    return endAttempt(db, forward, end, result);
  return db.transaction(async (sql) => {
    // With the row locked, the last of several forwards sees that the others are done, and an event
    // that is being applied has either owed its forward or will make the row wait again.
    await sql.query('SELECT FROM github_pull_requests WHERE id = $1 FOR NO KEY UPDATE', [
      pullRequestId,
    ]);
    await endAttempt(sql, forward, end, result);
    await sql.query(
      `UPDATE github_pull_requests SET processing_state = 'PROCESSED', updated_at = now()
       WHERE id = $1 AND processing_state IN ('NEW', 'UPDATED', 'IDLE') AND claim_token IS NULL
         AND NOT EXISTS (SELECT FROM forwards WHERE pull_request_id = $1 AND state = 'pending')`,
      [pullRequestId],
    );
  });
}

/** For forwards that get no attempt of their own: those to a destination that is down, or gone. */
export async function setAsideOverdue(
  sql: Sql,
  which: { only: string } | { allBut: string[] },
  ageMs: number,
  why: string,
): Promise<number> {
  const rows = await sql.query(
    `UPDATE forwards SET state = 'set_aside', finished_at = now(), last_result = $3
     WHERE (delivery_id, destination) IN (
       SELECT delivery_id, destination FROM forwards
       WHERE state = 'pending' AND ${'only' in which ? 'destination = $1' : 'destination <> ALL($1)'}
         AND owed_at <= now() - $2 * ${MS}
       LIMIT 10000 FOR UPDATE SKIP LOCKED)
     RETURNING 1`,
    ['only' in which ? which.only : which.allBut, ageMs, storableText(why)],
  );
  return rows.length;
}

export async function countRecentlySetAside(sql: Sql, destination: string): Promise<number> {
  const [row] = await sql.query<{ count: number }>(
    `SELECT count(*)::int FROM forwards
     WHERE destination = $1 AND state = 'set_aside' AND finished_at > now() - interval '1 day'`,
    [destination],
  );
  return row?.count ?? 0;
}
