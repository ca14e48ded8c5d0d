import type { Sql } from '../../platform/postgres/database.js';
import type { ForwardItem } from '../deliveries/rules/timeline.js';
import { wants, type Destination, type Routable } from './rules/destination.js';

const AFRESH = `state = 'pending', owed_at = now(), attempts = 0, next_attempt_at = now(), finished_at = NULL`;

/** Call it in the transaction that takes the deliveries out of `pending`. A replay owes them anew. */
export async function enqueueForwards(
  sql: Sql,
  destinations: readonly Destination[],
  deliveries: (Routable & { id: string; pullRequestId: string | null })[],
): Promise<void> {
  const owed = deliveries.flatMap((delivery) =>
    destinations
      .filter((destination) => wants(destination, delivery))
      .map(({ name, finishesPullRequests }) => ({
        id: delivery.id,
        name,
        pull: finishesPullRequests ? delivery.pullRequestId : null,
      })),
  );
  if (owed.length === 0) return;
  await sql.query(
    `INSERT INTO forwards (delivery_id, destination, pull_request_id)
     SELECT * FROM json_to_recordset($1) AS owed (id text, name text, pull bigint)
     ON CONFLICT (delivery_id, destination) DO UPDATE
     SET ${AFRESH}, pull_request_id = excluded.pull_request_id`,
    [JSON.stringify(owed)],
  );
}

/**
 * Owes one destination these deliveries again, if it was ever owed them, and returns their ids.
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
      : `UPDATE forwards SET ${AFRESH} WHERE ${which} RETURNING delivery_id AS id`,
    [destination, ids, state],
  );
  return rows.map(({ id }) => id);
}
