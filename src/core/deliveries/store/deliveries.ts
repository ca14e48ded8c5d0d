import {
  deliveryFilter,
  deliveryItem,
  type DeliveryFilter,
} from '../../../contracts/deliveries.js';
import type { PageRequest } from '../../../platform/paging.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { defineList } from '../../../platform/postgres/list.js';
import { storableJson, storableText } from '../../../platform/text/safe-text.js';
import { commonConditions } from '../../state/tables/filters.js';
import type { Delivery } from '../rules/delivery.js';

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
  const bodies =
    (deliveries.length === 1 && deliveries[0]?.body) ||
    Buffer.concat(deliveries.map(({ body }) => body));
  const values = [storableJson(rows), bodies, state, reason];
  // Prepared, since planning it for each call copies the bodies in PostgreSQL.
  return (await sql.query<{ id: string }>(INSERT, values, { prepare: true })).map(({ id }) => id);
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

export const deliveryList = defineList({
  item: deliveryItem,
  computed: { bytes: 'octet_length(body)' },
  from: 'github_deliveries',
  filters: deliveryFilter,
  conditions: {
    ...commonConditions('received_at'),
    event: (typed) => [
      [
        `event IN (?, split_part(?, '.', 1)) AND ? IN (event, event || '.' || action)`,
        typed?.includes('.') ? typed : undefined,
      ],
      ['event = ?', typed?.includes('.') ? undefined : typed],
    ],
    action: 'action = ?',
    state: 'state = ?',
    source: 'source = ?',
    forward: (state, _sql, { destination }) => [
      [
        'id IN (SELECT delivery_id FROM forwards WHERE state = ?)',
        destination === undefined ? state : undefined,
      ],
    ],
    // The state is one of ours.
    destination: (name, _sql, { forward }) => [
      [
        `id IN (SELECT delivery_id FROM forwards WHERE destination = ?${forward ? ` AND state = '${forward}'` : ''})`,
        name,
      ],
    ],
  },
  orderBy: ['received_at', 'sequence'],
  direction: 'DESC',
});

/** The dashboard and a replay may also name one delivery. */
export type DeliveryQuery = DeliveryFilter & PageRequest & { id?: string };

export async function listDeliveries(sql: Sql, query: DeliveryQuery) {
  return deliveryList.page(sql, query, [['id = ?', query.id && (await storedGuid(sql, query.id))]]);
}

/** The same, where the start of a GUID is enough. */
export async function searchDeliveries(sql: Sql, { id, ...query }: DeliveryQuery) {
  const found = await listDeliveries(sql, { ...query, id });
  if (found.items.length > 0 || id === undefined || !/^[\da-f-]{4,}$/i.test(id)) return found;
  // The range is for the index, in any collation.
  return deliveryList.page(sql, query, [
    [`id >= ? AND id < ? || 'z' AND starts_with(id, ?)`, id.toLowerCase()],
  ]);
}

/** A GUID in the letter case in which it is stored, or as it was typed if it is not stored. */
export async function storedGuid(sql: Sql, typed: string): Promise<string> {
  const [row] = await sql.query<{ id: string }>(
    'SELECT id FROM github_deliveries WHERE id IN ($1, lower($1), upper($1)) ORDER BY id = $1 DESC LIMIT 1',
    [typed],
  );
  return row?.id ?? typed;
}

type DeliveryBody = Pick<Delivery, 'body' | 'encoding'>;

export async function findDeliveryBody(sql: Sql, id: string): Promise<DeliveryBody | undefined> {
  const query = 'SELECT body, encoding FROM github_deliveries WHERE id = $1';
  return (await sql.query<DeliveryBody>(query, [await storedGuid(sql, id)]))[0];
}
