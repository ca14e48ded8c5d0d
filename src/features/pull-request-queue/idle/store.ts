import {
  idleFilter,
  idleItem,
  type IdleFilter,
  type IdleItem,
} from '../../../contracts/pull-request-queue.js';
import type { Subscriber } from '../../../core/deliveries/rules/repair-event.js';
import { publishRepairEvents } from '../../../core/deliveries/store/repair-events.js';
import { isRepositoryName } from '../../../core/state/tables/filters.js';
import {
  PULL_REQUEST_SEARCH,
  repositoryCondition,
} from '../../../core/state/tables/pull-requests.js';
import type { PageRequest } from '../../../platform/paging.js';
import type { Database, Sql } from '../../../platform/postgres/database.js';
import { defineList } from '../../../platform/postgres/list.js';
import type { Conditions } from '../../../platform/postgres/page.js';
import { searchCondition } from '../../../platform/postgres/search.js';

export interface IdlePolicy {
  idleStep: number;
  maxRetries: number;
}

/** One pull request that is handed back, with its new count. It is stored as JSON. */
export interface IdleRetry extends Pick<
  IdleItem,
  'id' | 'sequence' | 'repository' | 'number' | 'url' | 'idleRetryCount'
> {
  updatedAt: string;
}

const VIEW = 'github_pull_requests_idle_view';
const ORDER = [
  'idle_status_order',
  'idle_retry_count',
  'repository_idle_rank',
  'repository_last_pull_request_update',
  'updated_at',
  'id',
];
const DUE_IN_ORDER = `idle_status = 'DUE' ORDER BY ${ORDER.join()} LIMIT $1`;

/** Runs `work` in a transaction in which the view follows these settings. */
export function withIdlePolicy<T>(
  db: Database,
  { idleStep, maxRetries }: IdlePolicy,
  work: (sql: Sql) => Promise<T>,
): Promise<T> {
  return db.transaction(async (sql) => {
    // The memory keeps the view's sorts off the disk.
    await sql.query(
      `SELECT set_config('hookwarden.idle_step_ms', $1, true),
         set_config('hookwarden.idle_max_retries', $2, true),
         set_config('work_mem', '32MB', true)`,
      [idleStep, maxRetries],
    );
    return work(sql);
  });
}

export const idleList = defineList({
  item: idleItem,
  computed: { title: '(SELECT title FROM github_pull_requests p WHERE p.id = idle.id)' },
  from: `${VIEW} idle`,
  filters: idleFilter,
  conditions: {
    repository: async (value, sql) => [
      ...(await idsUnderName(sql, value)),
      [repositoryCondition(value), value],
    ],
    idleStatus: 'idle_status = ?',
  },
  orderBy: ORDER,
  direction: 'ASC',
});

export function listIdle(db: Database, policy: IdlePolicy, query: IdleFilter & PageRequest) {
  const { q } = query;
  const matching = `id IN (SELECT id FROM github_pull_requests WHERE ${q ? searchCondition(PULL_REQUEST_SEARCH, q).condition : ''})`;
  return withIdlePolicy(db, policy, (sql) => idleList.page(sql, query, q ? [[matching, q]] : []));
}

/** The view ranks every repository's rows before it looks at a name. Given ids, it ranks only theirs. */
async function idsUnderName(sql: Sql, name: string | undefined): Promise<Conditions> {
  if (name === undefined || !isRepositoryName(name)) return [];
  const rows = await sql.query<{ id: string | null }>(
    `SELECT DISTINCT repository_id AS id FROM github_pull_requests
     WHERE state = 'open' AND processing_state = 'PROCESSED' AND lower(repository) = lower($1)`,
    [name],
  );
  const ids = rows.map(({ id }) => id);
  return [[`repository_id = ANY(?)${ids.includes(null) ? ' OR repository_id IS NULL' : ''}`, ids]];
}

/** What `spendIdleRetries` would hand back. */
export async function previewIdleRetries(sql: Sql, limit: number): Promise<IdleRetry[]> {
  const due = await sql.query<IdleItem>(
    `SELECT ${idleList.select} FROM ${VIEW} idle WHERE ${DUE_IN_ORDER}`,
    [limit],
  );
  return due.map(retryOf);
}

/** Hands back the first due rows, once per run. A repeat gets the same rows. Needs a transaction. */
export async function spendIdleRetries(
  sql: Sql,
  runId: string,
  limit: number,
  destinations: readonly Subscriber[],
): Promise<IdleRetry[]> {
  // An attempt that runs beside another waits here until the other has committed or rolled back.
  const first = await sql.query(
    'INSERT INTO idle_retry_runs (run_id) VALUES ($1) ON CONFLICT DO NOTHING RETURNING run_id',
    [runId],
  );
  if (first.length === 0) {
    const spent = await sql.query<{ retries: IdleRetry[] }>(
      'SELECT retries FROM idle_retry_runs WHERE run_id = $1',
      [runId],
    );
    return spent.flatMap(({ retries }) => retries);
  }
  // The guard is checked again on the row as locked: with the time and the count that the view
  // saw, it is still due. A row that changed, or that someone else holds, gives way to the next.
  const due = await sql.query<IdleItem>(
    `WITH due AS MATERIALIZED (
       SELECT idle.* FROM ${VIEW} idle
       JOIN github_pull_requests p USING (id, updated_at, idle_retry_count)
       WHERE p.state = 'open' AND p.processing_state = 'PROCESSED' AND ${DUE_IN_ORDER}
       FOR UPDATE OF p SKIP LOCKED
     ), handed_back AS (
       UPDATE github_pull_requests
       SET processing_state = 'IDLE', idle_retry_count = idle_retry_count + 1
       WHERE id IN (SELECT id FROM due)
     )
     SELECT ${idleList.select} FROM due idle ORDER BY ${ORDER.join()}`,
    [limit],
  );
  const retries = due.map(retryOf);
  await publishRepairEvents(
    sql,
    destinations,
    'idle_retry',
    due.map(({ id }) => id),
  );
  await sql.query('UPDATE idle_retry_runs SET retries = $2 WHERE run_id = $1', [
    runId,
    JSON.stringify(retries),
  ]);
  return retries;
}

/** Hands one back, due or not, unless its count has changed since it was shown. Needs a transaction. */
export async function retryIdleNow(
  sql: Sql,
  { id, retries }: { id: string; retries: number },
  destinations: readonly Subscriber[],
): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE github_pull_requests SET processing_state = 'IDLE', idle_retry_count = idle_retry_count + 1
     WHERE id = $1 AND idle_retry_count = $2 AND state = 'open' AND processing_state = 'PROCESSED' RETURNING 1`,
    [id, retries],
  );
  if (rows.length > 0) await publishRepairEvents(sql, destinations, 'idle_retry', [id]);
  return rows.length > 0;
}

function retryOf(due: IdleItem): IdleRetry {
  const { id, sequence, repository, number, url } = due;
  const updatedAt = due.updatedAt.toISOString();
  return {
    id,
    sequence,
    repository,
    number,
    url,
    updatedAt,
    idleRetryCount: due.idleRetryCount + 1,
  };
}
