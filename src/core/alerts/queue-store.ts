import { claimStatement } from '../../platform/postgres/claim.js';
import type { Sql } from '../../platform/postgres/database.js';
import { fromNow } from '../../platform/postgres/time.js';
import type { FittedQueue, QueuedAlert } from './rules/queue.js';

const COLUMNS = `id, alert, folded, attempts, failure,
  (extract(epoch FROM due_at) * 1000)::float8 AS "dueAtMs"`;

/** Adds entries in the order given. One that is there already keeps its place. */
export async function saveQueuedAlerts(sql: Sql, entries: QueuedAlert[]): Promise<void> {
  await sql.query(
    `INSERT INTO alert_queue (id, subject, alert, folded, due_at, failure)
     SELECT (entry ->> 'id')::uuid, entry #>> '{alert,subject}', entry -> 'alert',
       (entry ->> 'folded')::int, to_timestamp((entry ->> 'dueAtMs')::float8 / 1000),
       entry ->> 'failure'
     FROM jsonb_array_elements($1) WITH ORDINALITY AS given (entry, place) ORDER BY place
     ON CONFLICT (id) DO UPDATE
       SET folded = excluded.folded, due_at = excluded.due_at, failure = excluded.failure`,
    [JSON.stringify(entries)],
  );
}

/** The whole queue, oldest first, kept from the senders until the transaction ends. */
export function lockQueuedAlerts(sql: Sql): Promise<QueuedAlert[]> {
  return sql.query(`SELECT ${COLUMNS} FROM alert_queue ORDER BY sequence FOR UPDATE`);
}

export async function saveFittedQueue(
  sql: Sql,
  before: QueuedAlert[],
  { queue, folded }: FittedQueue,
): Promise<void> {
  await sql.query(
    `WITH gone AS (DELETE FROM alert_queue WHERE id <> ALL($1))
     INSERT INTO alert_totals AS t VALUES ('folded', $2)
     ON CONFLICT (name) DO UPDATE SET total = t.total + $2`,
    [queue.map(({ id }) => id), folded],
  );
  const untouched = new Set(before);
  await saveQueuedAlerts(
    sql,
    queue.filter((entry) => !untouched.has(entry)),
  );
}

export async function alertBacklog(sql: Sql) {
  const [row] = await sql.query<{ queued: number; folded: number }>(
    `SELECT (SELECT count(*)::int FROM alert_queue) AS queued,
       coalesce((SELECT total::float8 FROM alert_totals WHERE name = 'folded'), 0) AS folded`,
  );
  return row ?? { queued: 0, folded: 0 };
}

/** The only query that an idle sender makes. */
export async function peekAlertQueue(sql: Sql) {
  const [row] = await sql.query<{ isDue: boolean; failure: string | null }>(
    `SELECT EXISTS (SELECT FROM alert_queue WHERE due_at <= now()) AS "isDue",
       (SELECT failure FROM alert_queue WHERE failure IS NOT NULL ORDER BY due_at DESC LIMIT 1)`,
  );
  return row ?? { isDue: false, failure: null };
}

/** Only a subject's oldest alert can be claimed. Those that failed least go first. */
export function claimAlerts(sql: Sql, limit: number, leaseMs: number): Promise<QueuedAlert[]> {
  const claim = claimStatement({
    table: 'alert_queue q',
    due: `due_at <= now() AND NOT EXISTS (
      SELECT FROM alert_queue older WHERE older.subject = q.subject AND older.sequence < q.sequence)`,
    orderBy: 'attempts, sequence',
    limit: '$1',
    lease: { column: 'due_at', ms: '$2' },
    set: 'attempts = attempts + 1',
    returning: COLUMNS,
  });
  return sql.query(claim, [limit, leaseMs]);
}

export async function deleteSentAlert(sql: Sql, { id }: QueuedAlert): Promise<void> {
  await sql.query('DELETE FROM alert_queue WHERE id = $1', [id]);
}

/** Does nothing if the claim ran out and another sender has taken the alert. */
export async function postponeAlert(
  sql: Sql,
  { id, attempts }: QueuedAlert,
  waitMs: number,
  failure: string | null,
): Promise<void> {
  await sql.query(
    `UPDATE alert_queue SET due_at = ${fromNow('$3')}, failure = $4
     WHERE id = $1 AND attempts = $2`,
    [id, attempts, waitMs, failure],
  );
}
