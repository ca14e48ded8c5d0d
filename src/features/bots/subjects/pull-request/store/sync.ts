import { SYNCED_ROW, type SyncedRow } from '../../../../../core/repairs/fetch-pull-request.js';
import type { RepositoryRef } from '../../../../../core/repairs/reconciler.js';
import { ACTIONS_APP } from '../../../../../core/state/snapshots/check.js';
import { OF_HEAD } from '../../../../../core/state/tables/checks.js';
import { DAY, MINUTE } from '../../../../../platform/duration.js';
import type { PageRequest } from '../../../../../platform/paging.js';
import type { Sql } from '../../../../../platform/postgres/database.js';
import { selectPage } from '../../../../../platform/postgres/page.js';
import { ago, fromNow } from '../../../../../platform/postgres/time.js';
import { IN_SCOPE } from '../../../registry/store/scope.js';
import { needsFullSync } from './state.js';

// Which pull requests bot-sync asks GitHub about, and when it asks again.

/** A silent check, or a closed pull request's gap, that is older is left to the bot's own `refresh()`. */
const MAX_AGE = ago(String(7 * DAY));
/** One process at a time asks about a pull request. */
const LEASE_MS = MINUTE;

const HAS_A_BOT = `EXISTS (SELECT FROM bots b WHERE ${IN_SCOPE})`;
const IS_DUE = 'coalesce(p.next_sync_at <= now(), true)';
/** A new gap does not wait for the backoff of a silent check, only for that of a look-up which left a gap. */
const IS_FREE = `(p.sync_attempts = 0 OR ${IS_DUE})`;
const IS_WORTH_ASKING = `(p.state = 'open' OR p.conflict_at > ${MAX_AGE} OR p.sync_requested_at > ${MAX_AGE})`;

const hasGap = (newForMs: number) =>
  `(p.conflict_at IS NOT NULL OR p.sync_requested_at IS NOT NULL OR ${needsFullSync(String(newForMs))})`;

/** Those with a gap, and those with an unfinished check that has gone silent. */
export function selectCandidates(
  sql: Sql,
  { quietMs, newForMs }: { quietMs: number; newForMs: number },
  page: PageRequest,
) {
  const isQuiet = `c.updated_at BETWEEN ${MAX_AGE} AND ${ago('?')}`;
  const heads = (table: string, unfinished: string) =>
    `SELECT repository_id, head_sha FROM ${table} c WHERE ${isQuiet} AND ${unfinished}`;
  const isLatest = (table: string, key: string, unfinished: string) =>
    `EXISTS (SELECT FROM (SELECT DISTINCT ON (${key}) * FROM ${table} c WHERE ${OF_HEAD} ORDER BY ${key}, id DESC) c
       WHERE ${isQuiet} AND ${unfinished})`;
  const [running, pending] = [`c.status <> 'completed'`, `c.state = 'pending'`];
  const isSilent = `(p.repository_id, p.head_sha) IN (${heads('github_check_runs', running)} UNION ${heads('github_commit_statuses', pending)})
    AND (${isLatest('github_check_runs', `app_id, check_suite_id, name, CASE WHEN app = '${ACTIONS_APP}' THEN id END`, running)}
      OR ${isLatest('github_commit_statuses', 'lower(context)', pending)})`;
  return selectPage<{ id: string }>(
    sql,
    {
      select: 'p.id',
      from: 'github_pull_requests p',
      where: [
        [
          `${IS_WORTH_ASKING} AND ((${IS_FREE} AND ${hasGap(newForMs)}) OR (${IS_DUE} AND ${isSilent})) AND ${HAS_A_BOT}`,
          quietMs,
        ],
      ],
      orderBy: ['p.id'],
      direction: 'DESC',
    },
    page,
  );
}

/** Those whose gap has just appeared. Older ones, of which there may be many, are left to the cycle. */
export function selectUrgent(sql: Sql, limit: number): Promise<{ id: string }[]> {
  const lately = `now() - interval '1 min'`;
  return sql.query(
    `SELECT p.id FROM (
       SELECT id, conflict_at AS since FROM github_pull_requests WHERE conflict_at > ${lately}
       UNION ALL SELECT id, sync_requested_at FROM github_pull_requests WHERE sync_requested_at > ${lately}
       UNION ALL SELECT p.id, c.conflict_at FROM github_check_runs c,
         LATERAL (SELECT id FROM github_pull_requests p WHERE p.state = 'open' AND ${OF_HEAD} OFFSET 0) p WHERE c.conflict_at > ${lately}
     ) AS gaps, LATERAL (SELECT id FROM github_pull_requests p WHERE id = gaps.id AND ${IS_FREE} AND ${HAS_A_BOT} LIMIT 1) p
     GROUP BY p.id ORDER BY min(since) LIMIT $1`,
    [limit],
    { prepare: true },
  );
}

export interface LookUp extends SyncedRow, RepositoryRef {
  attempts: number;
  idleMs: number;
  /** Two events disagree about the pull request itself, and nothing else is missing. */
  needsOnlyRow: boolean;
}

/** Counts the attempt first. Undefined if another process has begun one. */
export async function beginLookUp(
  sql: Sql,
  id: string,
  newForMs: number,
): Promise<LookUp | undefined> {
  const [row] = await sql.query<LookUp>(
    `UPDATE github_pull_requests p SET sync_attempts = sync_attempts + 1, next_sync_at = ${fromNow(String(LEASE_MS))}
     WHERE id = $1 AND ${IS_FREE}
     RETURNING ${SYNCED_ROW}, repository, sync_attempts AS attempts,
       (SELECT installation_id FROM github_repositories r WHERE r.id = repository_id) AS "installationId",
       1000 * date_part('epoch', now() - coalesce(github_updated_at, now())) AS "idleMs",
       conflict_at IS NOT NULL AND sync_requested_at IS NULL AND NOT ${needsFullSync(String(newForMs))} AS "needsOnlyRow"`,
    [id],
  );
  return row;
}

/** After an answer: `retryMs` is the wait if a gap from before the look-up is left, and `quietMs` if not. */
export async function endLookUp(
  sql: Sql,
  { id }: LookUp,
  { retryMs, quietMs, newForMs }: Record<'retryMs' | 'quietMs' | 'newForMs', number>,
): Promise<void> {
  await sql.query(
    `UPDATE github_pull_requests p SET sync_refusal = NULL, (sync_attempts, next_sync_at) = (
       SELECT CASE WHEN is_left THEN sync_attempts ELSE 0 END, ${fromNow('CASE WHEN is_left THEN $2::float8 ELSE $3::float8 END')}
       FROM (SELECT ${hasGap(newForMs)} AS is_left) AS gap)
     WHERE id = $1`,
    [id, retryMs, quietMs],
  );
}

/** Without a `refusal`, the last one stands. */
export async function postponeLookUp(
  sql: Sql,
  { id }: LookUp,
  waitMs: number,
  refusal?: string,
): Promise<void> {
  await sql.query(
    `UPDATE github_pull_requests SET next_sync_at = ${fromNow('$2::float8')}, sync_refusal = coalesce($3, sync_refusal) WHERE id = $1`,
    [id, waitMs, refusal],
  );
}

export async function retryRefused(sql: Sql): Promise<void> {
  await sql.query(
    'UPDATE github_pull_requests SET next_sync_at = now(), sync_requested_at = now() WHERE sync_refusal IS NOT NULL',
  );
}

/** One open pull request of a bot's that GitHub refuses to tell us about. */
export async function findRefusal(sql: Sql) {
  const [row] = await sql.query<{ subject: string; reason: string; bot: string }>(
    `SELECT concat(repository, '#', number) AS subject, sync_refusal AS reason, b.name AS bot
     FROM github_pull_requests p, bots b WHERE sync_refusal IS NOT NULL AND p.state || '' = 'open' AND ${IN_SCOPE} LIMIT 1`,
    [],
    { prepare: true },
  );
  return row;
}
