import type { Snapshots } from '../../../core/state/snapshots/event.js';
import type { Snapshot } from '../../../core/state/snapshots/version.js';
import type { Sql } from '../../../platform/postgres/database.js';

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

/**
 * The deliveries that GitHub sent late: their row, or a delivery before them in the list, holds a
 * newer snapshot. Call it before the snapshots are written.
 */
export async function findStale(
  sql: Sql,
  deliveries: { id: string; snapshots: Snapshots }[],
): Promise<Set<string>> {
  const stale = new Set<string>();
  const ids = TABLES.map(([, , of]) =>
    deliveries.flatMap(({ snapshots }) => of(snapshots)?.id ?? []),
  );
  if (ids.every(({ length }) => length === 0)) return stale;
  const rows = await sql.query<{ key: string; version: string | null }>(STORED, ids);
  const newest = new Map(rows.map(({ key, version }) => [key, version ?? '']));
  for (const { id, snapshots } of deliveries) {
    for (const [table, parts, of] of TABLES) {
      const snapshot = of(snapshots);
      if (!snapshot) continue;
      const key = `${table}:${snapshot.id}`;
      const leading = (version: string) => version.split(' ', parts).join(' ');
      if (leading(snapshot.version) < leading(newest.get(key) ?? '')) stale.add(id);
      else newest.set(key, snapshot.version);
    }
  }
  return stale;
}
