import { MAX_NOTE_CHARS, type BotClaim } from '../../../../contracts/bots.js';
import type { SubjectKindName } from '../../../../contracts/subjects.js';
import { covers } from '../../../../core/scopes/store.js';
import {
  claimStatement,
  FIRST_IN_LINE,
  unlockedRows,
} from '../../../../platform/postgres/claim.js';
import type { Database, Sql } from '../../../../platform/postgres/database.js';
import { fromNow } from '../../../../platform/postgres/time.js';
import { storableText } from '../../../../platform/text/safe-text.js';
import type { Bot } from '../../registry/rules/bot.js';
import { BOT } from '../../registry/store/bots.js';
import { isActive, takes } from '../../registry/store/scope.js';
import { REFUSED } from '../../writes/store/wishes.js';
import type { Given } from '../rules/given.js';
import type { LastCall, SelfWakes } from '../rules/self-wakes.js';
import { HELD, valuesOf, type Held } from './claims.js';

// Handing out the rows of `bot_queue`, and keeping them.

export type Leased = Pick<
  BotClaim,
  | 'kind'
  | 'id'
  | 'claimToken'
  | 'events'
  | 'eventsCut'
  | 'failures'
  | 'alone'
  | 'refused'
  | 'now'
  | 'dryRun'
> &
  LastCall & { isFresh: boolean };

/** Those that must run alone, those with an event of their own, or any. */
const ROWS = { alone: 'runs_alone', fresh: 'NOT runs_alone AND is_fresh', any: 'NOT runs_alone' };

export interface LeaseRequest {
  limit: number;
  leaseMs: number;
  /** Those that this process takes. Null is all of the bot's. */
  repositories: string[] | null;
  kinds: SubjectKindName[];
  rows: keyof typeof ROWS;
}

const PREPARE = { prepare: true };
/** With `onePerRepository`, how many due rows a claim looks through for different repositories. */
const CANDIDATES = 200;

export async function findClaimant(sql: Sql, name: string) {
  const isDue = (rows: string) =>
    `EXISTS (SELECT FROM bot_queue WHERE bot = $1 AND due_at <= now() AND ${rows})`;
  const [row] = await sql.query<
    Bot & { appLogin: string | null; hasLapsed: boolean; hasAlone: boolean; hasFresh: boolean }
  >(
    `SELECT ${BOT}, app_login AS "appLogin", ${isDue('runs_alone')} AS "hasAlone", ${isDue('is_fresh')} AS "hasFresh",
       coalesce((SELECT min(due_at) FROM bot_queue WHERE bot = $1 AND claim_token IS NOT NULL) <= now(), false) AS "hasLapsed"
     FROM bots WHERE name = $1`,
    [name],
    PREPARE,
  );
  return row;
}

/** The bot is read again here, so that a pause or a narrower scope counts at once. */
const dueSql = (
  rows: LeaseRequest['rows'],
) => `bot = $1 AND due_at <= now() AND claim_token IS NULL AND ${ROWS[rows]} AND kind = ANY($5)
  AND (SELECT NOT paused FROM bots WHERE name = $1) AND ${isActive('bot_queue.repository_id')}
  AND (SELECT ${takes('bot_queue.repository_id')} FROM bots b WHERE b.name = $1)
  AND ${covers(`'bot:' || $1`, '$4::text[]', 'bot_queue.repository_id')}`;

export function leaseSubjects(
  db: Database,
  { name, onePerRepository }: Bot,
  { limit, leaseMs, repositories, kinds, rows }: LeaseRequest,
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
          claimed_event_count = event_count, claimed_at = now(), given = NULL, used_reads = '{}', saw_gap = true,
          new_commands = '{}', retry_at = NULL,
          call_id = nextval('bot_call_ids'), call_input = NULL, call_log = '{}', call_bytes = 0`,
        returning: `kind, subject_id AS id, claim_token AS "claimToken", events, failures, runs_alone AS alone,
          event_count > jsonb_array_length(events) AS "eventsCut", self_wakes AS "selfWakes",
          has_written AS "hasWritten", asked_at_once AS "askedAtOnce", recent_digests AS "recentDigests",
          now(), is_fresh AS "isFresh", ${REFUSED} AS refused, (SELECT dry_run FROM bots WHERE name = $1) AS "dryRun"`,
      }),
      [name, rows === 'alone' ? 1 : limit, leaseMs, repositories, kinds],
      FIRST_IN_LINE,
    );
  if (!onePerRepository) return lease(db, dueSql(rows));
  return db.transaction(async (sql) => {
    // One claim at a time, or two could each find the same repository free.
    await sql.query(`SELECT pg_advisory_xact_lock(hashtext('hookwarden bot'), hashtext($1))`, [
      name,
    ]);
    const firstOfEach = `SELECT DISTINCT ON (repository_id) ctid FROM (
        SELECT ctid, repository_id, due_at FROM bot_queue
        WHERE coalesce(repository_id, 0) <> ALL(ARRAY(
            SELECT coalesce(repository_id, 0) FROM bot_queue WHERE bot = $1 AND claim_token IS NOT NULL AND due_at > now()))
          AND ${dueSql(rows)}
        ORDER BY due_at LIMIT ${CANDIDATES}) AS first
      ORDER BY repository_id, due_at`;
    return lease(sql, `ctid = ANY(ARRAY(${firstOfEach})) AND due_at + interval '0' <= now()`);
  }, FIRST_IN_LINE);
}

export interface Handed extends Omit<Held, 'name'> {
  given: Given;
  /** For its record. */
  input: string;
  bytes: number;
  sawGap: boolean;
  newCommands: string[];
  /** When to call again, for a gap that closes with no event. */
  recheckMs?: number;
  selfWakes?: SelfWakes;
}

/** Notes what the calls are given. With `leaseMs`, their leases start anew. */
export async function noteHanded(
  sql: Sql,
  name: string,
  claims: Handed[],
  leaseMs?: number,
): Promise<void> {
  const update = (rows: string, items: Handed[]) =>
    sql.query<{ token: string }>(
      `WITH handed AS (SELECT g.* FROM json_to_recordset($2) AS g (id bigint, "claimToken" text, given jsonb, input text, bytes int, "sawGap" boolean,
           "newCommands" text[], "recheckMs" float8, "selfWakes" jsonb),
         LATERAL (SELECT FROM bot_queue WHERE bot = $1 AND subject_id = g.id AND claim_token::text = g."claimToken" ${rows}) AS locked)
       UPDATE bot_queue q SET given = g.given, call_input = input, call_bytes = bytes, saw_gap = "sawGap", new_commands = "newCommands", problem = NULL, delayed_since = NULL,
         recheck_at = least(recheck_at, ${fromNow('"recheckMs"')}), due_at = coalesce(${fromNow('$3::float8')}, due_at),
         self_wakes = coalesce(("selfWakes" -> 'selfWakes')::int, self_wakes),
         recent_digests = CASE WHEN "selfWakes" IS NULL THEN recent_digests ELSE ARRAY(SELECT jsonb_array_elements_text("selfWakes" -> 'recentDigests')) END,
         has_written = has_written AND "selfWakes" IS NULL, asked_at_once = asked_at_once AND "selfWakes" IS NULL
       FROM handed g WHERE bot = $1 AND subject_id = g.id AND claim_token::text = g."claimToken" AND subject_id = ANY(ARRAY(SELECT id FROM handed))
       RETURNING claim_token AS token`,
      [name, JSON.stringify(items), leaseMs],
      PREPARE,
    );
  // A batch of deliveries takes these rows in another order, so a locked one is waited for by itself.
  const done = claims.length > 1 ? await update('FOR NO KEY UPDATE SKIP LOCKED', claims) : [];
  const tokens = new Set(done.map(({ token }) => token));
  for (const claim of claims) if (!tokens.has(claim.claimToken)) await update('', [claim]);
}

/** After `refresh()`, the call goes by another state. */
export async function noteRefreshed(
  sql: Sql,
  held: Held,
  seen: Pick<Given, 'headSha' | 'digest'>,
): Promise<void> {
  await sql.query(`UPDATE bot_queue SET given = given || $4 WHERE ${HELD}`, [
    ...valuesOf(held),
    JSON.stringify(seen),
  ]);
}

/** `digest` is null for a read that failed. */
export async function noteRead(
  sql: Sql,
  held: Held,
  key: string,
  digest: string | null,
): Promise<void> {
  await sql.query(
    `UPDATE bot_queue SET used_reads = used_reads || jsonb_build_object($4::text, $5::text) WHERE ${HELD}`,
    [...valuesOf(held), key, digest],
    PREPARE,
  );
}

/** If the call now fails, that is held against the subject and not the bot. */
export async function noteProblem(
  sql: Sql,
  held: Held,
  { message, retryMs }: { message: string; retryMs: number },
): Promise<void> {
  await sql.query(
    `UPDATE bot_queue SET problem = $4, retry_at = ${fromNow('$5::float8')} WHERE ${HELD}`,
    [...valuesOf(held), storableText(message).slice(0, MAX_NOTE_CHARS), retryMs],
  );
}

/** Gives back a row that cannot be handed out yet. Without `waitMs`, it waits as long as it has been delayed. */
export async function delayClaim(
  sql: Sql,
  held: Held,
  problem: string,
  waitMs?: number,
): Promise<void> {
  const soFar = `least(greatest(now() - delayed_since, interval '1 s'), interval '5 min')`;
  await sql.query(
    `UPDATE bot_queue SET claim_token = NULL, woken = true, problem = $4, due_at = coalesce(${fromNow('$5::float8')}, now() + ${soFar}),
       delayed_since = CASE WHEN $5 IS NULL OR is_fresh THEN coalesce(delayed_since, now()) END WHERE ${HELD}`,
    [...valuesOf(held), storableText(problem), waitMs],
  );
}

/** For a row whose subject has been deleted. */
export async function dropClaim(sql: Sql, held: Held): Promise<void> {
  await sql.query(
    `UPDATE bot_queue SET claim_token = NULL, events = '[]', event_count = 0, failures = 0, handled_at = now(),
       due_at = CASE WHEN woken THEN now() ELSE 'infinity' END WHERE ${HELD}`,
    valuesOf(held),
  );
}

/** The rest of a sweep would meet the same limit. An event still wakes each of its rows. */
export async function postponeSweep(sql: Sql, { name, id }: Held, waitMs: number): Promise<void> {
  const isAlike = `bot = $1 AND due_at <= now() AND claim_token IS NULL AND NOT is_fresh AND repository_id IN (
    SELECT other.id FROM bot_queue q JOIN github_repositories own ON own.id = q.repository_id
      JOIN github_repositories other ON other.installation_id IS NOT DISTINCT FROM own.installation_id
    WHERE q.bot = $1 AND q.subject_id = $2)`;
  await sql.query(
    `UPDATE bot_queue SET due_at = ${fromNow('$3::float8')} WHERE ${unlockedRows('bot_queue', 'ctid', isAlike)}`,
    [name, id, waitMs],
  );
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
