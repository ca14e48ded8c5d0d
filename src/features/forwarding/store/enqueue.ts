import { FORWARDS_CHANNEL, RESTART_FORWARD } from '../../../core/deliveries/store/replay.js';
import { declareNames, lockScopes, readCoverage } from '../../../core/scopes/store.js';
import type { Database, Sql } from '../../../platform/postgres/database.js';
import { scopeOf, wantsEvent, type Destination, type Routable } from '../rules/destination.js';
import { IS_STALE, type Place } from './stale.js';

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
 */
export async function enqueueForwards(
  sql: Sql,
  destinations: readonly Destination[],
  deliveries: Forwardable[],
  places?: ReadonlyMap<string, Place>,
): Promise<void> {
  if (deliveries.length === 0) return;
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
        about: delivery.subject,
        version: '',
        ...places?.get(delivery.id),
      })),
  );
  if (rows.length === 0) return;
  await sql.query(
    `WITH inserted AS (
       INSERT INTO forwards (delivery_id, destination, pull_request_id, subject, received_at,
         received_sequence, version, next_attempt_at, late)
       SELECT id, name, pull, about, received_at, sequence, version, statement_timestamp(),
         CASE WHEN is_replay THEN 'replayed' WHEN is_recovered THEN 'recovered' WHEN ${IS_STALE} THEN 'stale' END
       FROM json_to_recordset($1) AS given (id text, name text, pull bigint, about text, version text COLLATE "C", "newerIn" text),
         LATERAL (
           SELECT received_at, sequence, released_at IS NOT NULL AND held_from IS NULL AS is_replay,
             source = 'recovered' OR EXISTS (SELECT FROM github_missed_deliveries WHERE id = d.id) AS is_recovered
           FROM github_deliveries d WHERE id = given.id LIMIT 1) AS delivery
       ON CONFLICT (delivery_id, destination) DO UPDATE
       SET ${RESTART_FORWARD}, late = 'replayed', pull_request_id = excluded.pull_request_id,
         subject = excluded.subject, received_at = excluded.received_at,
         received_sequence = excluded.received_sequence, version = excluded.version)
     SELECT pg_notify('${FORWARDS_CHANNEL}', '')`,
    [JSON.stringify(rows)],
  );
}
