import type { Snapshots } from '../../../core/state/snapshots/event.js';
import type { Snapshot } from '../../../core/state/snapshots/version.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { IS_PENDING, isAbout } from './due.js';

/**
 * Each table, with how many leading parts of its versions say that one event really came before
 * another. The other parts only break ties, which are no reason to call a delivery late.
 */
const TABLES: [table: string, parts: number, of: (event: Snapshots) => Snapshot | undefined][] = [
  ['github_pull_requests', 1, ({ pullRequests }) => pullRequests[0]?.snapshot],
  ['github_issues', 1, ({ issues }) => issues[0]],
  ['github_workflow_runs', 3, ({ workflowRuns }) => workflowRuns[0]],
  ['runner_jobs', 3, ({ runnerJobs }) => runnerJobs[0]],
];

const STORED = TABLES.map(
  ([table], index) =>
    `SELECT '${table}:' || id AS key, (SELECT version FROM ${table} WHERE id = asked.id)
     FROM unnest($${index + 1}::bigint[]) AS asked (id)`,
).join(' UNION ALL ');

export interface Place {
  /** The leading parts of its snapshot's version. */
  version: string;
  /** Where a newer snapshot is: in its row, or in a delivery of this batch that was received before it. */
  newerIn?: 'row' | 'batch';
}

/** By id, for the deliveries that have a snapshot. Call it before those are written. */
export async function findPlaces(
  sql: Sql,
  deliveries: { id: string; receivedAt: Date; snapshots: Snapshots }[],
): Promise<Map<string, Place>> {
  const places = new Map<string, Place>();
  const ids = TABLES.map(([, , of]) =>
    deliveries.flatMap(({ snapshots }) => of(snapshots)?.id ?? []),
  );
  if (ids.every(({ length }) => length === 0)) return places;
  const rows = await sql.query<{ key: string; version: string | null }>(STORED, ids);
  const stored = new Map(rows.map(({ key, version }) => [key, version ?? '']));
  const newest = new Map<string, string>();
  for (const { id, snapshots } of deliveries.toSorted((a, b) => +a.receivedAt - +b.receivedAt)) {
    for (const [table, parts, of] of TABLES) {
      const snapshot = of(snapshots);
      if (!snapshot || places.get(id)?.newerIn) continue;
      const key = `${table}:${snapshot.id}`;
      const leading = (version = '') => version.split(' ', parts).join(' ');
      const version = leading(snapshot.version);
      if (version < leading(newest.get(key))) places.set(id, { version, newerIn: 'batch' });
      else {
        newest.set(key, version);
        places.set(id, {
          version,
          newerIn: version < leading(stored.get(key)) ? 'row' : undefined,
        });
      }
    }
  }
  return places;
}

const hasNewer = (side: '<' | '>') =>
  ['last_attempt_at IS NOT NULL', IS_PENDING]
    .map(
      (
        index,
      ) => `EXISTS (SELECT FROM forwards f WHERE ${isAbout('given.name', 'given.about')} AND ${index}
        AND (f.received_at, f.received_sequence) ${side} (delivery.received_at, delivery.sequence) AND coalesce(f.version > given.version, true))`,
    )
    .join(' OR ');

/**
 * SQL for whether GitHub sent a delivery late. Its row may also be newer because the delivery has waited
 * on our side, as at the broker in an outage, while later ones were applied.
 */
export const IS_STALE = `CASE "newerIn" WHEN 'batch' THEN true WHEN 'row' THEN ${hasNewer('<')}
  OR (delivery.received_at > now() - interval '2 s' AND NOT (${hasNewer('>')})) END`;
