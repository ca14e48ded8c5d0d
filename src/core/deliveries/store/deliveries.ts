import type { Sql } from '../../../platform/postgres/database.js';
import { selectPage, type Page, type PageRequest } from '../../../platform/postgres/page.js';
import { Pieces } from '../../../platform/postgres/pieces.js';
import { storableJson, storableText } from '../../../platform/text/safe-text.js';
import { deliveryItem, type DeliveryItem } from '../../state/items.js';
import { inRepository, timeRange, type CommonFilter } from '../../state/tables/filters.js';
import { itemColumns } from '../../state/tables/item-columns.js';
import type { Delivery } from '../rules/delivery.js';
import type { ForwardItem } from '../rules/timeline.js';

export interface DeliveryFilter extends CommonFilter {
  id?: string;
  /** With a forward in this state. */
  forward?: ForwardItem['state'];
  event?: string;
  action?: string;
  state?: DeliveryItem['state'];
  source?: DeliveryItem['source'];
}

const ITEM = itemColumns(deliveryItem, { bytes: 'octet_length(body)' });

// Rows get their `sequence` in arrival order, but go in by id: two processes that race to store
// the same deliveries then wait for each other in one direction only.
const INSERT = `
  WITH arrived AS MATERIALIZED (
    SELECT *, nextval('github_deliveries_sequence_seq') AS sequence
    FROM jsonb_to_recordset($1) AS d (
      id text, event text, source text, encoding text, headers jsonb, ms bigint,
      held_from inet, start int, bytes int)
  )
  INSERT INTO github_deliveries
    (id, sequence, event, source, encoding, headers, received_at, held_from, state, reason, body)
  SELECT id, sequence, event, source, encoding, headers, to_timestamp(ms / 1000.0), held_from,
    CASE WHEN held_from IS NULL THEN $3 ELSE 'held' END,
    coalesce($4, 'It came from ' || host(held_from) || ', which is not known as GitHub''s.'),
    substring($2::bytea FROM start FOR bytes)
  FROM (SELECT * FROM arrived ORDER BY id COLLATE "C", sequence) AS sorted
  ON CONFLICT (id) DO NOTHING
  RETURNING id`;

async function insert(
  sql: Sql,
  deliveries: Delivery[],
  state: 'pending' | 'dead',
  reason: string | null,
): Promise<string[]> {
  if (deliveries.length === 0) return [];
  let end = 1;
  const rows = deliveries.map(
    ({ id, event, source, encoding, headers, receivedAt, heldFrom, body }) => {
      const start = end;
      end += body.length;
      const bytes = body.length;
      return {
        id,
        event,
        source,
        encoding,
        headers,
        ms: receivedAt.getTime(),
        held_from: heldFrom,
        start,
        bytes,
      };
    },
  );
  // One value, which the statement cuts up. An array of them would travel as hex, at twice the size.
  const bodies = new Pieces(deliveries.map(({ body }) => body));
  const values = [storableJson(rows), bodies, state, reason];
  return (await sql.query<{ id: string }>(INSERT, values)).map(({ id }) => id);
}

/** Stores deliveries as `pending` or `held`, and returns the new ids. Of several copies, the first is kept. */
export function insertDeliveries(sql: Sql, deliveries: Delivery[]): Promise<string[]> {
  return insert(sql, deliveries, 'pending', null);
}

/** Keeps a delivery that will never be applied, unless its id is already stored. */
export async function insertDeadDelivery(
  sql: Sql,
  delivery: Delivery,
  reason: string,
): Promise<void> {
  await insert(sql, [delivery], 'dead', storableText(reason));
}

export async function listDeliveries(
  sql: Sql,
  filter: DeliveryFilter & PageRequest,
): Promise<Page<DeliveryItem>> {
  return selectPage(
    sql,
    {
      select: ITEM,
      from: 'github_deliveries',
      where: [
        ...(await inRepository(sql, filter)),
        ...timeRange('received_at', filter),
        ['event = ?', filter.event],
        ['action = ?', filter.action],
        ['state = ?', filter.state],
        ['source = ?', filter.source],
        ['id = ?', filter.id],
        ['id IN (SELECT delivery_id FROM forwards WHERE state = ?)', filter.forward],
      ],
      orderBy: ['received_at', 'sequence'],
      direction: 'DESC',
    },
    filter,
  );
}

export async function findDelivery(sql: Sql, id: string): Promise<DeliveryItem | undefined> {
  const query = `SELECT ${ITEM} FROM github_deliveries WHERE id = $1`;
  return (await sql.query<DeliveryItem>(query, [id]))[0];
}

type DeliveryBody = Pick<Delivery, 'body' | 'encoding'>;

export async function findDeliveryBody(sql: Sql, id: string): Promise<DeliveryBody | undefined> {
  const query = 'SELECT body, encoding FROM github_deliveries WHERE id = $1';
  return (await sql.query<DeliveryBody>(query, [id]))[0];
}
