import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Database } from '../../platform/postgres/database.js';
import type { Services } from '../../runtime/services.js';
import { APPLIED_FORMAT, fillSubjects, readLocked } from '../deliveries/store/pending.js';
import { fillPullRequests } from '../state/tables/pull-requests.js';
import { writeChecks } from '../state/write.js';

// The first release applied deliveries without the tables of checks and reviews, and during a rolling
// upgrade it still does. Their stored bodies are read again, for what it left out and nothing else.

/** It must match the index `github_deliveries_to_reread`. */
export const TO_REREAD = `github_deliveries WHERE state = 'applied' AND applied_format IS NULL AND event IN (
  'pull_request', 'check_run', 'status', 'pull_request_review', 'pull_request_review_comment', 'issue_comment', 'push')`;

export const REREAD_TASK = { name: 'reread', title: 'Filling the tables of checks and reviews' };

const BATCH_ROWS = 100;
const BATCH_BYTES = 2 * 1024 * 1024;
const IDLE_MS = 5 * SECOND;

/** One batch. Returns how many deliveries it read. */
export function rereadDeliveries(
  db: Database,
  options: { maxBodyValues?: number },
): Promise<number> {
  return db.transaction(async (sql) => {
    const rows = await sql.query<{ id: string }>(
      `UPDATE github_deliveries SET applied_format = ${APPLIED_FORMAT} WHERE id = ANY(ARRAY(
         SELECT id FROM (
           SELECT id, sum(bytes) OVER (ORDER BY sequence) - bytes AS before FROM (
             SELECT id, sequence, octet_length(body) AS bytes FROM ${TO_REREAD}
             ORDER BY sequence LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED) AS first) AS sized
         WHERE before < ${BATCH_BYTES}))
       RETURNING id`,
    );
    if (rows.length === 0) return 0;
    const readings = await readLocked(
      sql,
      rows.map(({ id }) => id),
      { maxValues: options.maxBodyValues },
    );
    await fillSubjects(sql, readings);
    const events = readings.flatMap((read) => (read.state === 'applied' ? [read.snapshots] : []));
    await fillPullRequests(
      sql,
      events.flatMap(({ pullRequests }) => pullRequests),
    );
    await writeChecks(sql, events);
    return rows.length;
  });
}

export async function keepRereading(
  { db, failures }: Services,
  options: Parameters<typeof rereadDeliveries>[1],
  signal: AbortSignal,
): Promise<void> {
  const counter = failures.counter(REREAD_TASK);
  while (!signal.aborted) {
    const startedMs = Date.now();
    const read = await counter.watch(rereadDeliveries(db, options));
    // It takes at most half of the time, since new deliveries come first.
    await pause(read ? Date.now() - startedMs : IDLE_MS, signal);
  }
}
