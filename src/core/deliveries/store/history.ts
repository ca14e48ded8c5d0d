import type { DeliveryDetail, ForwardItem } from '../../../contracts/deliveries.js';
import type { Sql } from '../../../platform/postgres/database.js';
import type { Delivery } from '../rules/delivery.js';
import { timelineOf, type DeliveryHistory } from '../rules/timeline.js';
import { deliveryList, storedGuid } from './deliveries.js';

const noting = (kind: 'repeated' | 'replayed', which: string) => `
  INSERT INTO github_delivery_notes AS note (delivery_id, kind, times)
  SELECT d.id, '${kind}', count(*) FROM ${which} GROUP BY d.id ORDER BY d.id
  ON CONFLICT (delivery_id, kind) DO UPDATE SET times = note.times + excluded.times, last_at = now()`;

/** A copy with the stored one's own time is that same request, come by way of the broker too. */
export async function noteRepeats(sql: Sql, copies: Delivery[]): Promise<void> {
  const which = `unnest($1::text[], $2::timestamptz[]) AS copy (id, at)
    JOIN github_deliveries d ON d.id = copy.id AND d.received_at <> copy.at`;
  await sql.query(noting('repeated', which), [
    copies.map(({ id }) => id),
    copies.map(({ receivedAt }) => receivedAt),
  ]);
}

export async function noteReplays(sql: Sql, ids: string[]): Promise<void> {
  await sql.query(noting('replayed', 'github_deliveries d WHERE d.id = ANY($1)'), [ids]);
}

export async function findDeliveryDetail(
  sql: Sql,
  guid: string,
): Promise<DeliveryDetail | undefined> {
  const id = await storedGuid(sql, guid);
  const delivery = await deliveryList.find(sql, id);
  const [facts] = await sql.query<
    Pick<DeliveryHistory, 'heldFrom' | 'releasedAt' | 'deadAt' | 'missedAt'>
  >(
    `SELECT host(held_from) AS "heldFrom", released_at AS "releasedAt", dead_at AS "deadAt",
       (SELECT delivered_at FROM github_missed_deliveries WHERE id = $1) AS "missedAt"
     FROM github_deliveries WHERE id = $1`,
    [id],
  );
  if (!delivery || !facts) return undefined;
  const notes = await sql.query<DeliveryHistory['notes'][number]>(
    'SELECT kind, times, last_at AS at FROM github_delivery_notes WHERE delivery_id = $1',
    [id],
  );
  const forwards = await sql.query<ForwardItem>(
    `SELECT destination, state, attempts, owed_at AS "owedAt", last_attempt_at AS "lastAttemptAt",
       last_result AS "lastResult", finished_at AS "finishedAt", late, attempt_log AS "lastAttempts",
       CASE WHEN state = 'pending' THEN next_attempt_at END AS "nextAttemptAt"
     FROM forwards WHERE delivery_id = $1 ORDER BY destination`,
    [id],
  );
  for (const attempt of forwards.flatMap(({ lastAttempts }) => lastAttempts))
    attempt.at = new Date(attempt.at);
  return { ...delivery, timeline: timelineOf({ delivery, ...facts, notes, forwards }), forwards };
}
