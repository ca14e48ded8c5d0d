import type { DeliveryItem, ForwardItem, ReplayOptions } from '../../../contracts/deliveries.js';
import type { Page } from '../../../platform/paging.js';
import type { Database, Sql } from '../../../platform/postgres/database.js';
import { listDeliveries, type DeliveryQuery } from './deliveries.js';
import { noteReplays } from './history.js';

/**
 * Puts one page of finished deliveries back to `pending`, to be applied and forwarded again. One that
 * the address check refused is replayed only if it is asked for by its GUID.
 */
export function replayDeliveries(
  db: Database,
  filter: DeliveryQuery,
  { dryRun = false, destination }: ReplayOptions,
): Promise<Page<DeliveryItem>> {
  return db.transaction(async (sql) => {
    const { items, nextCursor } = await listDeliveries(sql, filter);
    const listed = items.map(({ id }) => id);
    const ids =
      destination === undefined
        ? await reopen(sql, listed, filter.id !== undefined, dryRun)
        : await requeueForwards(sql, { destination, state: filter.forward }, listed, dryRun);
    if (!dryRun) await noteReplays(sql, ids);
    return { items: items.filter(({ id }) => ids.includes(id)), nextCursor };
  });
}

async function reopen(
  sql: Sql,
  ids: string[],
  byGuid: boolean,
  dryRun: boolean,
): Promise<string[]> {
  const which = `id = ANY($1) AND state IN ('applied', 'dead') AND ($2 OR held_from IS NULL OR released_at IS NOT NULL)`;
  const rows = await sql.query<{ id: string }>(
    dryRun
      ? `SELECT id FROM github_deliveries WHERE ${which}`
      : `UPDATE github_deliveries SET state = 'pending', reason = NULL, released_at = now() WHERE ${which} RETURNING id`,
    [ids, byGuid],
  );
  return rows.map(({ id }) => id);
}

/** The PostgreSQL channel that wakes the forwarder. It only makes the next poll sooner. */
export const FORWARDS_CHANNEL = 'hookwarden_forwards';

/** A new `owed_at` also keeps the result of a post that is under way from ending the forward. */
export const RESTART_FORWARD = `state = 'pending', owed_at = clock_timestamp(), attempts = 0,
  next_attempt_at = statement_timestamp(), finished_at = NULL, holds_subject = true, failed_at_ms = NULL, failure = NULL`;

/**
 * Enqueues these deliveries again for one destination, if it ever had them, and returns their ids.
 * With `state`, only those whose forward to it is in that state.
 */
async function requeueForwards(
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
