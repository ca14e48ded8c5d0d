import type { Database, Sql } from '../../platform/postgres/database.js';
import type { ForwardItem } from '../deliveries/rules/timeline.js';
import { declareNames, lockScopes, readCoverage } from '../scopes/store.js';
import { scopeOf, wantsEvent, type Destination, type Routable } from './rules/destination.js';

/** The PostgreSQL channel that wakes the forwarder. It only makes the next poll sooner. */
export const FORWARDS_CHANNEL = 'hookwarden_forwards';

/** A new `owed_at` also keeps the result of a post that is under way from ending the forward. */
export const RESTART_FORWARD = `state = 'pending', owed_at = clock_timestamp(), attempts = 0,
  next_attempt_at = statement_timestamp(), finished_at = NULL, holds_subject = true, failed_at_ms = NULL`;

export interface Forwardable extends Routable {
  id: string;
  subject: string | null;
  pullRequestId: string | null;
}

/** Call it before deliveries are applied, so that each name is bound to the first repository that has it. */
export async function declareScopes(
  db: Database,
  destinations: readonly Destination[],
): Promise<void> {
  for (const { holder, names } of destinations.flatMap((destination) => scopeOf(destination) ?? []))
    await db.transaction(async (sql) => {
      await lockScopes(sql);
      await declareNames(sql, holder, names);
    });
}

/**
 * Call it in the transaction that takes the deliveries out of `pending`. A replay enqueues them anew.
 * `stale` has those that GitHub sent late.
 */
export async function enqueueForwards(
  sql: Sql,
  destinations: readonly Destination[],
  deliveries: Forwardable[],
  stale?: ReadonlySet<string>,
): Promise<void> {
  const holders = destinations.flatMap((destination) => scopeOf(destination)?.holder ?? []);
  const covers = holders.length > 0 ? await readCoverage(sql, holders, deliveries) : undefined;
  const wants = (destination: Destination, delivery: Forwardable) => {
    const scope = scopeOf(destination);
    return wantsEvent(destination, delivery) && (!scope || covers?.(scope, delivery));
  };
  const rows = deliveries.flatMap((delivery) =>
    destinations
      .filter((destination) => wants(destination, delivery))
      .map(({ name, finishesPullRequests }) => ({
        id: delivery.id,
        name,
        pull: finishesPullRequests ? delivery.pullRequestId : null,
        subject: delivery.subject,
        stale: stale?.has(delivery.id),
      })),
  );
  if (rows.length === 0) return;
  await sql.query(
    `WITH inserted AS (
       INSERT INTO forwards (delivery_id, destination, pull_request_id, subject, received_at,
         received_sequence, next_attempt_at, late)
       SELECT id, name, pull, subject, received_at, sequence, statement_timestamp(),
         CASE WHEN is_replay THEN 'replayed' WHEN is_recovered THEN 'recovered' WHEN stale THEN 'stale' END
       FROM json_to_recordset($1) AS given (id text, name text, pull bigint, subject text, stale boolean),
         LATERAL (
           SELECT received_at, sequence, released_at IS NOT NULL AND held_from IS NULL AS is_replay,
             source = 'recovered' OR EXISTS (SELECT FROM github_missed_deliveries WHERE id = d.id) AS is_recovered
           FROM github_deliveries d WHERE id = given.id LIMIT 1) AS delivery
       ON CONFLICT (delivery_id, destination) DO UPDATE
       SET ${RESTART_FORWARD}, late = 'replayed', pull_request_id = excluded.pull_request_id,
         subject = excluded.subject, received_at = excluded.received_at,
         received_sequence = excluded.received_sequence)
     SELECT pg_notify('${FORWARDS_CHANNEL}', '')`,
    [JSON.stringify(rows)],
  );
}

/**
 * Enqueues these deliveries again for one destination, if it ever had them, and returns their ids.
 * With `state`, only those whose forward to it is in that state.
 */
export async function requeueForwards(
  sql: Sql,
  { destination, state }: { destination: string; state?: ForwardItem['state'] },
  ids: string[],
  dryRun: boolean,
): Promise<string[]> {
  const which = 'destination = $1 AND delivery_id = ANY($2) AND state = coalesce($3, state)';
  const rows = await sql.query<{ id: string }>(
    dryRun
      ? `SELECT delivery_id AS id FROM forwards WHERE ${which}`
      : `UPDATE forwards SET ${RESTART_FORWARD}, late = 'replayed' WHERE ${which}
         RETURNING delivery_id AS id, pg_notify('${FORWARDS_CHANNEL}', '')`,
    [destination, ids, state],
  );
  return rows.map(({ id }) => id);
}
