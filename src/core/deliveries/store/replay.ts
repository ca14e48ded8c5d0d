import type { Database, Sql } from '../../../platform/postgres/database.js';
import type { Page } from '../../../platform/postgres/page.js';
import { requeueForwards } from '../../outbox/store.js';
import type { DeliveryItem } from '../../state/items.js';
import { listDeliveries, type DeliveryQuery } from './deliveries.js';
import { noteReplays } from './history.js';

export interface ReplayOptions {
  dryRun?: boolean;
  /** Only forwards again, to this destination, and applies nothing. */
  destination?: string;
}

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
