import type { BotClaim } from '../../../../contracts/bots.js';
import { covers } from '../../../../core/scopes/store.js';
import { claimStatement } from '../../../../platform/postgres/claim.js';
import type { Database, Sql } from '../../../../platform/postgres/database.js';
import { fromNow } from '../../../../platform/postgres/time.js';
import type { Bot } from '../../registry/rules/bot.js';
import { BOT } from '../../registry/store/bots.js';
import { isActive, takes } from '../../registry/store/scope.js';
import type { LastCall, SelfWakes } from '../rules/self-wakes.js';
import { HELD, valuesOf, type Held } from './claims.js';

// Handing out the rows of `bot_queue`, and keeping them.

export type Leased = Pick<
  BotClaim,
  'kind' | 'id' | 'claimToken' | 'events' | 'eventsCut' | 'failures' | 'alone'
> &
  LastCall;

export interface LeaseRequest {
  limit: number;
  leaseMs: number;
  /** Those that this process takes. Null is all of the bot's. */
  repositories: string[] | null;
  /** Whether it is for a row that must run alone, or for the others. */
  alone: boolean;
}

const PREPARE = { prepare: true };
/** With `onePerRepository`, how many due rows a claim looks through for different repositories. */
const CANDIDATES = 200;

export async function findClaimant(sql: Sql, name: string) {
  const isDue = (rows: string) =>
    `EXISTS (SELECT FROM bot_queue WHERE bot = $1 AND due_at <= now() AND ${rows})`;
  const [row] = await sql.query<
    Bot & { appLogin: string | null; hasLapsed: boolean; hasAlone: boolean }
  >(
    `SELECT ${BOT}, app_login AS "appLogin", ${isDue('runs_alone')} AS "hasAlone",
       coalesce((SELECT min(due_at) FROM bot_queue WHERE bot = $1 AND claim_token IS NOT NULL) <= now(), false) AS "hasLapsed"
     FROM bots WHERE name = $1`,
    [name],
    PREPARE,
  );
  return row;
}

/** The bot is read again here, so that a pause or a narrower scope counts at once. */
const dueSql = (
  alone: boolean,
) => `bot = $1 AND due_at <= now() AND claim_token IS NULL AND ${alone ? '' : 'NOT'} runs_alone
  AND (SELECT NOT paused FROM bots WHERE name = $1) AND ${isActive('bot_queue.repository_id')}
  AND (SELECT ${takes('bot_queue.repository_id')} FROM bots b WHERE b.name = $1)
  AND ${covers(`'bot:' || $1`, '$4::text[]', 'bot_queue.repository_id')}`;

export function leaseSubjects(
  db: Database,
  { name, onePerRepository }: Bot,
  { limit, leaseMs, repositories, alone }: LeaseRequest,
): Promise<Leased[]> {
  const lease = (sql: Sql, due: string) =>
    sql.query<Leased>(
      claimStatement({
        table: 'bot_queue',
        key: 'bot, subject_id, kind',
        due,
        orderBy: 'due_at',
        limit: '$2',
        lease: { column: 'due_at', ms: '$3::integer' },
        set: `claim_token = gen_random_uuid(), woken = false, recheck_at = NULL, limited_until = NULL,
          claimed_event_count = event_count`,
        returning: `kind, subject_id AS id, claim_token AS "claimToken", events, failures, runs_alone AS alone,
          event_count > jsonb_array_length(events) AS "eventsCut", self_wakes AS "selfWakes",
          has_written AS "hasWritten", asked_at_once AS "askedAtOnce", recent_digests AS "recentDigests"`,
      }),
      [name, alone ? 1 : limit, leaseMs, repositories],
      PREPARE,
    );
  if (!onePerRepository) return lease(db, dueSql(alone));
  return db.transaction(async (sql) => {
    // One claim at a time, or two could each find the same repository free.
    await sql.query(`SELECT pg_advisory_xact_lock(hashtext('hookwarden bot'), hashtext($1))`, [
      name,
    ]);
    const firstOfEach = `SELECT DISTINCT ON (repository_id) ctid FROM (
        SELECT ctid, repository_id, due_at FROM bot_queue
        WHERE coalesce(repository_id, 0) <> ALL(ARRAY(
            SELECT coalesce(repository_id, 0) FROM bot_queue WHERE bot = $1 AND claim_token IS NOT NULL AND due_at > now()))
          AND ${dueSql(alone)}
        ORDER BY due_at LIMIT ${CANDIDATES}) AS first
      ORDER BY repository_id, due_at`;
    return lease(sql, `ctid = ANY(ARRAY(${firstOfEach})) AND due_at + interval '0' <= now()`);
  }, PREPARE);
}

export async function storeSelfWakes(
  sql: Sql,
  held: Held,
  { selfWakes, recentDigests }: SelfWakes,
): Promise<void> {
  await sql.query(
    `UPDATE bot_queue SET self_wakes = $4, recent_digests = $5, has_written = false, asked_at_once = false WHERE ${HELD}`,
    [...valuesOf(held), selfWakes, recentDigests],
    PREPARE,
  );
}

export async function recheckLater(sql: Sql, held: Held, waitMs: number): Promise<void> {
  await sql.query(`UPDATE bot_queue SET recheck_at = ${fromNow('$4')} WHERE ${HELD}`, [
    ...valuesOf(held),
    waitMs,
  ]);
}

/** A lease that ran out stays lost, since another pull request of its repository may be running by now. */
export async function renewLease(sql: Sql, held: Held, leaseMs: number): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE bot_queue SET due_at = ${fromNow('$4')} WHERE ${HELD} AND due_at > now() RETURNING 1`,
    [...valuesOf(held), leaseMs],
    PREPARE,
  );
  return rows.length > 0;
}

/** With `limitedMs`, the call met a rate limit, and will be repeated after it. Without, it has got through. */
export async function noteRequest(
  sql: Sql,
  held: Held,
  { isWrite = false, limitedMs }: { isWrite?: boolean; limitedMs?: number },
): Promise<void> {
  await sql.query(
    `UPDATE bot_queue SET has_written = has_written OR $4, limited_until = ${fromNow('$5::float8')}
     WHERE ${HELD} AND (($4 AND NOT has_written) OR $5::float8 IS NOT NULL OR limited_until < now())`,
    [...valuesOf(held), isWrite, limitedMs],
    PREPARE,
  );
}
