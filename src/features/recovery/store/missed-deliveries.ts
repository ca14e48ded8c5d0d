import {
  missedDeliveryFilter,
  missedDeliveryItem,
  type MissedDeliveryItem,
} from '../../../contracts/recovery.js';
import type { LogEntry } from '../../../core/deliveries/github-log.js';
import { commonConditions } from '../../../core/state/tables/filters.js';
import { UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';
import { countRows } from '../../../platform/postgres/count.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { defineList, itemColumns } from '../../../platform/postgres/list.js';

// Recording and listing. The changes of state are in pending.ts.

/** The entries whose GUID is not stored, in any state: one for each GUID, in the order given. */
export async function findUnstored<Entry extends LogEntry>(sql: Sql, entries: Entry[]) {
  const held = await sql.query<{ id: string }>(
    'SELECT id FROM github_deliveries WHERE id = ANY($1)',
    [entries.map(({ guid }) => guid)],
  );
  const seen = new Set(held.map(({ id }) => id));
  return entries.filter(({ guid }) => !seen.has(guid) && seen.add(guid));
}

/** How recovery stands for those of the entries that are recorded, by GUID. */
export async function findRecoveries(sql: Sql, entries: LogEntry[]) {
  const rows = await sql.query<{ id: string; state: string; reason: string | null }>(
    'SELECT id, state, reason FROM github_missed_deliveries WHERE id = ANY($1)',
    [entries.map(({ guid }) => guid)],
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** Returns the GUIDs that are new. Rows go in by GUID, since two logs may share some. */
export async function insertMissed(
  sql: Sql,
  source: string,
  runId: string | null,
  entries: LogEntry[],
): Promise<string[]> {
  if (entries.length === 0) return [];
  const rows = await sql.query<{ id: string }>(
    `INSERT INTO github_missed_deliveries (id, source, found_by_run, log_id, event, action,
       repository_id, status_code, delivered_at, next_attempt_at)
     SELECT guid, $1, $2, "logId", event, action, "repositoryId", "statusCode", "deliveredAt",
       least("deliveredAt", now())
     FROM jsonb_to_recordset($3) AS e (guid text, "logId" bigint, event text, action text,
       "repositoryId" bigint, "statusCode" int, "deliveredAt" timestamptz)
     ORDER BY guid COLLATE "C"
     ON CONFLICT DO NOTHING RETURNING id`,
    [source, runId, JSON.stringify(entries)],
  );
  return rows.map(({ id }) => id);
}

export function countFoundBy(sql: Sql, runId: string): Promise<number> {
  return countRows(sql, 'github_missed_deliveries WHERE found_by_run = $1', [runId]);
}

export const missedDeliveryList = defineList({
  item: missedDeliveryItem,
  computed: {
    repository: UNDER_CURRENT_NAME.repository,
    nextAttemptAt: `CASE state WHEN 'pending' THEN next_attempt_at END`,
  },
  from: 'github_missed_deliveries',
  filters: missedDeliveryFilter,
  conditions: {
    ...commonConditions('delivered_at'),
    state: 'state = ?',
    source: 'source = lower(?)',
    event: 'event = ?',
  },
  orderBy: ['delivered_at', 'id'],
  direction: 'DESC',
});

export async function findMissedDelivery(sql: Sql, id: string) {
  const columns = itemColumns(missedDeliveryItem, { repository: UNDER_CURRENT_NAME.repository });
  const query = `SELECT ${columns} FROM github_missed_deliveries WHERE id = $1`;
  return (await sql.query<MissedDeliveryItem>(query, [id]))[0];
}
