import type { Refusal, Wish } from '../../../../contracts/wishes.js';
import { covers } from '../../../../core/scopes/store.js';
import { HOUR, MINUTE, SECOND } from '../../../../platform/duration.js';
import { pauseRequests } from '../../../../platform/github/pauses.js';
import { FIRST_IN_LINE } from '../../../../platform/postgres/claim.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { backoffSql, fromNow } from '../../../../platform/postgres/time.js';
import { storableJson, storableText } from '../../../../platform/text/safe-text.js';
import type { Given } from '../../queue/rules/given.js';
import { BOTS_CHANNEL, WAKE_ROW } from '../../queue/store/enqueue.js';
import type { Bot } from '../../registry/rules/bot.js';
import { HOLDER, isActive } from '../../registry/store/scope.js';
import { IS_OPEN } from '../../subjects/kinds.js';
import type { SubjectKey } from '../../subjects/subject.js';
import { pauseName, SWEEP } from './wishes.js';

// The table `bot_wishes`, as bot-writer sees it. It holds a repository's lease for one wish at a time.

export interface DueWish extends SubjectKey {
  bot: string;
  field: string;
  key: string;
  value: Wish;
  claimToken: string;
  callId: string | null;
  /** The name in the markers of its comments and checks. */
  writesAs: string;
  headSha: string | null;
  isSweep: boolean;
  sent: unknown;
  takenAt: Date;
  permissions: Bot['permissions'];
  appLogin: string | null;
  isInScope: boolean;
}

export interface WriteLease {
  repositoryId: string;
  holder: string;
}

const PREPARE = { prepare: true };
const ROW = 'subject_id = $1 AND kind = $2 AND bot = $3';
const WISH = `${ROW} AND field = $4 AND key = $5`;
const rowOf = ({ id, kind, bot }: DueWish) => [id, kind, bot];
const wishOf = (wish: DueWish) => [...rowOf(wish), wish.field, wish.key];
/** A newer wish that came meanwhile stays due. */
const SAME_WISH = `${WISH} AND claim_token = $6`;
const sameOf = (wish: DueWish) => [...wishOf(wish), wish.claimToken];

const next = (more: string) => `bot_wishes w WHERE due_at <= now() AND ${more}
  AND bot <> ALL(ARRAY(SELECT name FROM bots WHERE paused))
  AND ${pauseName('installation_id', `priority = ${SWEEP}`)} <> ALL(ARRAY(SELECT name FROM github_rate_limits WHERE paused_until > now()))
  ORDER BY priority, due_at, place LIMIT 1`;

/** Leases the repository whose wish is first in line, of those that nobody is writing to. */
export async function leaseRepository(
  sql: Sql,
  holder: string,
  leaseMs: number,
): Promise<WriteLease | undefined> {
  const isFree =
    'repository_id <> ALL(ARRAY(SELECT repository_id FROM bot_write_leases WHERE leased_until > now()))';
  const [row] = await sql.query<WriteLease>(
    `INSERT INTO bot_write_leases AS l SELECT repository_id, $1, ${fromNow('$2::float8')} FROM ${next(isFree)}
     ON CONFLICT (repository_id) DO UPDATE SET holder = $1, leased_until = excluded.leased_until WHERE l.leased_until <= now()
     RETURNING repository_id AS "repositoryId", holder`,
    [holder, leaseMs],
    FIRST_IN_LINE,
  );
  return row;
}

/** With 0, it ends the lease. False if that is lost. */
export async function extendWriteLease(
  sql: Sql,
  { repositoryId, holder }: WriteLease,
  leaseMs: number,
): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE bot_write_leases SET leased_until = ${fromNow('$3::float8')}
     WHERE repository_id = $1 AND holder = $2 AND leased_until > now() RETURNING 1`,
    [repositoryId, holder, leaseMs],
    PREPARE,
  );
  return rows.length > 0;
}

const IS_IN_SCOPE = `${covers(HOLDER, 'b.allowed_repositories', 'w.repository_id')} AND ${isActive('w.repository_id')}`;

export async function findDueWish(
  sql: Sql,
  { repositoryId }: WriteLease,
): Promise<DueWish | undefined> {
  const [row] = await sql.query<DueWish>(
    `SELECT subject_id AS id, kind, bot, field, key, value, claim_token AS "claimToken", head_sha AS "headSha",
       call_id AS "callId", coalesce(writes_as, name) AS "writesAs",
       priority = ${SWEEP} AS "isSweep", sent, now() AS "takenAt", permissions, app_login AS "appLogin", ${IS_IN_SCOPE} AS "isInScope"
     FROM (SELECT * FROM ${next('repository_id = $1')}) w JOIN bots b ON b.name = w.bot`,
    [repositoryId],
    FIRST_IN_LINE,
  );
  return row;
}

/** Just before a write. False if its bot has been paused, narrowed or removed meanwhile. */
export async function isStillAllowed(sql: Sql, wish: DueWish): Promise<boolean> {
  const rows = await sql.query(
    `SELECT FROM bot_wishes w JOIN bots b ON b.name = w.bot WHERE ${WISH} AND NOT paused AND permissions = $6 AND ${IS_IN_SCOPE}`,
    [...wishOf(wish), JSON.stringify(wish.permissions)],
    PREPARE,
  );
  return rows.length > 0;
}

/** For telling whether bots wake each other in circles. */
export async function noteWritten(sql: Sql, wish: DueWish): Promise<void> {
  await sql.query(
    `UPDATE bot_queue SET has_written = true WHERE ${ROW} AND NOT has_written`,
    rowOf(wish),
    PREPARE,
  );
}

export async function saveSent(sql: Sql, wish: DueWish, sent: unknown): Promise<void> {
  await sql.query(
    `UPDATE bot_wishes SET sent = $6 WHERE ${WISH}`,
    [...wishOf(wish), JSON.stringify(sent)],
    PREPARE,
  );
}

const ENDED = 'due_at = NULL, waiting_since = NULL, attempts = 0, last_error = NULL';

/** One that was not sent is forgotten, so that the same wish counts as news. */
export async function endWish(sql: Sql, wish: DueWish, wasSent: boolean): Promise<void> {
  await sql.query(
    `UPDATE bot_wishes SET ${ENDED}, ${wasSent ? 'refusal = NULL, refusals = 0' : 'value = NULL'} WHERE ${SAME_WISH}`,
    sameOf(wish),
    PREPARE,
  );
}

const RETRY_BACKOFF = { initial: String(SECOND), max: String(5 * MINUTE) };
const REFUSAL_BACKOFF = { initial: String(MINUTE), max: String(6 * HOUR) };

/** Without `waitMs` it is a failure, and backs off. */
export async function postponeWish(
  sql: Sql,
  wish: DueWish,
  reason: string,
  waitMs?: number,
): Promise<void> {
  await sql.query(
    `UPDATE bot_wishes SET due_at = ${fromNow(`coalesce($8::float8, ${backoffSql(RETRY_BACKOFF, 'attempts + 1')})`)},
       attempts = attempts + ($8 IS NULL)::int, last_error = $7 WHERE ${SAME_WISH}`,
    [...sameOf(wish), storableText(reason), waitMs],
  );
}

/** Holds back all like it in its installation, which leaves them in their order. */
export async function pauseWishes(sql: Sql, wish: DueWish, waitMs: number): Promise<void> {
  const [row] = await sql.query<{ name: string }>(
    `SELECT ${pauseName('installation_id', '$6')} AS name FROM bot_wishes WHERE ${WISH}`,
    [...wishOf(wish), wish.isSweep],
  );
  if (row) await pauseRequests(sql, row.name, waitMs);
}

/** The bot is called again after a backoff, in case the cause has passed. */
export async function refuseWish(sql: Sql, wish: DueWish, refusal: Refusal): Promise<void> {
  const [row] = await sql.query<{ retryAt: Date }>(
    `UPDATE bot_wishes SET ${ENDED}, value = NULL, refusal = $7, refusals = refusals + 1, refused_at = now() WHERE ${SAME_WISH}
     RETURNING ${fromNow(backoffSql(REFUSAL_BACKOFF, 'refusals'))} AS "retryAt"`,
    [...sameOf(wish), storableJson(refusal)],
  );
  await sql.query(
    `UPDATE bot_queue SET recheck_at = least(recheck_at, $4),
       due_at = CASE WHEN claim_token IS NULL THEN least(due_at, greatest($4, backoff_until)) ELSE due_at END
     WHERE ${ROW} AND $4::timestamptz IS NOT NULL AND ${IS_OPEN}`,
    [...rowOf(wish), row?.retryAt],
  );
}

/** It counts as the bot's own doing, so one that never agrees with GitHub is slowed and reported. */
export async function wakeForWish(sql: Sql, wish: DueWish): Promise<void> {
  await sql.query(
    `UPDATE bot_queue q SET ${WAKE_ROW}, is_fresh = true, asked_at_once = true WHERE ${ROW} RETURNING pg_notify('${BOTS_CHANNEL}', bot)`,
    rowOf(wish),
  );
}

export async function findLastCall(sql: Sql, wish: DueWish) {
  const [row] = await sql.query<{
    claimToken: string | null;
    isRunning: boolean;
    isWoken: boolean;
    failures: number;
    given: Given | null;
    usedReads: Record<string, string | null>;
  }>(
    `SELECT CASE WHEN claim_token IS NULL THEN ended_claim_token END AS "claimToken", claim_token IS NOT NULL AND due_at > now() AS "isRunning",
       woken AS "isWoken", failures, given, used_reads AS "usedReads" FROM bot_queue WHERE ${ROW}`,
    rowOf(wish),
  );
  return row;
}

/**
 * Moves the subject's other wishes to the front, and gives how long to wait for them and for the other bots'
 * calls. Null if there are none. A bot that is paused, failing, out of contact or a dry run is not waited for.
 */
export async function hurryOtherWork(sql: Sql, wish: DueWish): Promise<number | null> {
  const [row] = await sql.query<{ waitMs: number | null }>(
    `WITH hurried AS (
       UPDATE bot_wishes SET priority = 0 WHERE subject_id = $1 AND kind = $2 AND due_at IS NOT NULL AND field <> 'merge'
         AND bot IN (SELECT name FROM bots WHERE NOT paused) RETURNING due_at),
     waiting AS (SELECT due_at FROM hurried UNION ALL
       SELECT now() FROM bots b JOIN bot_queue q ON q.bot = b.name AND q.subject_id = $1 AND q.kind = $2
       WHERE b.name <> $3 AND NOT paused AND NOT dry_run AND last_contact_at > now() - interval '1 min' AND q.failures = 0 AND is_fresh
         AND (due_at <= now() OR claim_token IS NOT NULL OR delayed_since IS NOT NULL OR limited_until > now()))
     SELECT 200 + greatest(0, 1000 * date_part('epoch', max(due_at) - now())) AS "waitMs" FROM waiting HAVING count(*) > 0`,
    rowOf(wish),
  );
  return row?.waitMs ?? null;
}
