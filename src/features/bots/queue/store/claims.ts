import { MAX_NOTE_CHARS, type BotEvent } from '../../../../contracts/bots.js';
import type { LogEntry } from '../../../../contracts/calls.js';
import type { SubjectKindName } from '../../../../contracts/subjects.js';
import type { RepositoryRef } from '../../../../core/repairs/reconciler.js';
import { MINUTE, SECOND } from '../../../../platform/duration.js';
import { unlockedRows } from '../../../../platform/postgres/claim.js';
import type { Database, Sql } from '../../../../platform/postgres/database.js';
import { backoffSql, fromNow } from '../../../../platform/postgres/time.js';
import { storableJson, storableText } from '../../../../platform/text/safe-text.js';
import type { Config } from '../../../../runtime/config.js';
import {
  appendToLog,
  CALL_COLUMNS,
  endsJson,
  endsOf,
  recording,
  type CallEnd,
} from '../../calls/store/recording.js';
import type { Packed } from '../../calls/store/values.js';
import type { Bot } from '../../registry/rules/bot.js';
import { isActive, takes } from '../../registry/store/scope.js';
import { IS_OPEN, KINDS } from '../../subjects/kinds.js';
import { NOTIFY_WRITER, storingWishes, type WishRow } from '../../writes/store/wishes.js';
import type { Given } from '../rules/given.js';
import { BOTS_CHANNEL } from './enqueue.js';

// How a claim on a row of `bot_queue` ends. A token holds its row until then, or until the next claim
// finds that its lease ran out, so late work that nobody has missed counts.

export interface Held {
  name: string;
  id: string;
  claimToken: string;
}

type Settings = Pick<Config['settings'], 'bots' | 'claims'>;

const PREPARE = { prepare: true };
const LIMITED = "It met a rate limit of GitHub's, and is repeated after that.";
const STOPPED = 'The bot was stopped during the call.';
const LAPSED = 'The lease ran out: the bot died, or lost contact.';
/** The wait of a pull request on which a bot keeps waking itself. It doubles. */
const SELF_WAKE_BACKOFF = { initial: String(SECOND), max: String(5 * MINUTE) };

// The token also tells apart subjects of two kinds with one id. It is compared as text, so that a token that is no UUID is merely a wrong one.
export const HELD = 'bot = $1 AND subject_id = $2 AND bot_queue.claim_token::text = $3';
export const valuesOf = ({ name, id, claimToken }: Held) => [name, id, claimToken];

const END_CLAIM = 'ended_claim_token = claim_token, claim_token = NULL';
/** The bot's row is written at most every 5 s, or every call would queue for it. */
const isOld = (column: string) => `coalesce(${column} < now() - interval '5 s', true)`;
const NOTE_CONTACT = `UPDATE bots SET last_contact_at = now() WHERE name = $1 AND ${isOld('last_contact_at')}`;
const NOTIFY_IF_DUE = `CASE WHEN due_at <= now() OR one_per_repository THEN pg_notify('${BOTS_CHANNEL}', name) END`;
export async function noteContact(sql: Sql, name: string): Promise<void> {
  await sql.query(NOTE_CONTACT, [name], PREPARE);
}

const ENDED = `${CALL_COLUMNS}, due_at, ended_claim_token, given`;

export const logEntry = (db: Database, held: Held, entry: LogEntry) =>
  appendToLog(db, HELD, valuesOf(held), entry);

/** Each is SQL: what changes in the row and in the bot's, when that applies, the JSON of the wishes, and when the call is recorded. */
interface Ending {
  set: string;
  onBot: string;
  where?: string;
  wishes?: string;
  recordsIf?: string;
}

/**
 * A call that met a rate limit or a problem of its subject has neither failed nor succeeded, and comes back
 * after it. It is safe to repeat. False if the token holds nothing.
 */
async function endClaim(
  sql: Sql,
  held: Held,
  { set, onBot, where = 'true', wishes, recordsIf = 'true' }: Ending,
  end: CallEnd,
  values: unknown[] = [],
): Promise<boolean> {
  const rows = await sql.query(
    `WITH ended AS (UPDATE bot_queue SET ${END_CLAIM}, ${set} WHERE ${HELD} AND limited_until IS NULL AND ${where} RETURNING ${ENDED}),
     noted AS (UPDATE bots SET ${onBot} AND name = $1 AND EXISTS (SELECT FROM ended)),
     ${recording(`${endsOf('$4')} AND ${recordsIf}`)}${wishes ? `, ${storingWishes(wishes)}` : ''}
     SELECT ${NOTIFY_IF_DUE}${wishes ? `, ${NOTIFY_WRITER}` : ''} FROM ended, bots WHERE name = $1`,
    [...valuesOf(held), endsJson([{ ...held, ...end }]), ...values],
    PREPARE,
  );
  if (rows.length > 0) return true;
  const givesUp = `limited_until IS NULL AND NOT woken AND NOT ${IS_OPEN}`;
  const ends = `LATERAL (SELECT note, coalesce(error, $5) AS error, limited_until IS NOT NULL OR "isInterrupted" AS "isInterrupted", log, bytes
    FROM ${endsOf('$4')}) e WHERE true`;
  const others = await sql.query(
    `WITH ended AS (
       UPDATE bot_queue SET ${END_CLAIM}, backoff_until = CASE WHEN is_fresh THEN limited_until END,
         given_up_at = CASE WHEN ${givesUp} THEN now() END, handled_at = CASE WHEN ${givesUp} THEN now() ELSE handled_at END,
         due_at = CASE WHEN ${givesUp} THEN 'infinity' ELSE coalesce(limited_until, CASE WHEN woken THEN now() END, retry_at) END
       WHERE ${HELD} RETURNING ${ENDED}, limited_until), ${recording(ends)}
     SELECT FROM ended
     UNION ALL SELECT FROM bot_queue WHERE bot = $1 AND subject_id = $2 AND ended_claim_token::text = $3`,
    [...valuesOf(held), endsJson([{ ...held, ...end }]), LIMITED],
  );
  return others.length > 0;
}

/** What a success does to a row, given the SQL for its note and its `wakeAt`. */
function finishing(
  note: string,
  wakeAt: string,
  { resyncEvery, maxSelfWakes }: Settings['bots'],
): string {
  const resynced = Object.values(KINDS).flatMap(({ name, isResynced }) => (isResynced ? name : []));
  const resyncAt = `CASE WHEN kind = ANY('{${resynced.join()}}') AND ${IS_OPEN} THEN ${fromNow(String(resyncEvery))} END`;
  const slowedUntil = `CASE WHEN self_wakes >= ${maxSelfWakes}
    THEN ${fromNow(backoffSql(SELF_WAKE_BACKOFF, `self_wakes - ${maxSelfWakes} + 1`))} END`;
  return `failures = 0, last_error = NULL, runs_alone = false, note = ${note}, handled_at = now(),
    problem = NULL, is_fresh = is_fresh AND woken, seen_commands = seen_commands || new_commands,
    backoff_until = ${slowedUntil}, asked_at_once = coalesce(${wakeAt} < now() + interval '1 s', false),
    due_at = greatest(now(), ${slowedUntil}, CASE WHEN NOT woken THEN least(${wakeAt}, recheck_at, ${resyncAt}, 'infinity') END),
    event_count = event_count - claimed_event_count,
    events = CASE WHEN event_count = claimed_event_count THEN '[]' ELSE
      jsonb_path_query_array(events, '$[last - $n + 1 to last]', jsonb_build_object('n', event_count - claimed_event_count)) END`;
}

const NOTE_SUCCESS = `last_success_at = now(), last_contact_at = now(), failed_ids = '{}', failing_since = NULL
  WHERE (failing_since IS NOT NULL OR ${isOld('last_success_at')})`;

interface Success {
  note?: string | null;
  wakeAt?: Date | null;
  wishes: WishRow[];
  entries: Packed[];
}

const wishesJson = (claims: { claimToken: string; wishes: WishRow[] }[]) =>
  storableJson(
    claims.flatMap(({ claimToken: token, wishes }) => wishes.map((wish) => ({ ...wish, token }))),
  );

export function finishClaim(
  sql: Sql,
  held: Held,
  { note, wakeAt, wishes, entries }: Success,
  { bots }: Settings,
): Promise<boolean> {
  const values = [
    note == null ? null : storableText(note),
    wakeAt,
    wishesJson([{ ...held, wishes }]),
  ];
  return endClaim(
    sql,
    held,
    { set: finishing('$5', '$6::timestamptz', bots), onBot: NOTE_SUCCESS, wishes: '$7' },
    { note, entries },
    values,
  );
}

/**
 * The same for several, and returns the tokens that it ended. It leaves out a row that is locked, since
 * a batch of deliveries takes these rows in another order.
 */
export async function finishClaims(
  sql: Sql,
  name: string,
  claims: (Omit<Held, 'name'> & Success)[],
  { bots }: Settings,
): Promise<string[]> {
  const rows = await sql.query<{ token: string }>(
    `WITH results AS (
       SELECT g.id AS given_id, g."claimToken" AS given_token, g.note AS given_note, g."wakeAt"
       FROM json_to_recordset($2) AS g (id bigint, "claimToken" text, note text, "wakeAt" timestamptz),
         LATERAL (SELECT FROM bot_queue WHERE bot = $1 AND subject_id = g.id AND claim_token::text = g."claimToken"
           AND limited_until IS NULL FOR NO KEY UPDATE SKIP LOCKED) AS locked
     ), ended AS (
       UPDATE bot_queue SET ${END_CLAIM}, ${finishing('given_note', '"wakeAt"', bots)} FROM results
       WHERE bot = $1 AND subject_id = given_id AND claim_token::text = given_token AND subject_id = ANY(ARRAY(SELECT given_id FROM results))
       RETURNING ${ENDED}
     ), noted AS (UPDATE bots SET ${NOTE_SUCCESS} AND name = $1 AND EXISTS (SELECT FROM ended)), ${storingWishes('$3')},
     ${recording(endsOf('$4'))}
     SELECT ended_claim_token AS token, ${NOTIFY_IF_DUE}, ${NOTIFY_WRITER} FROM ended, bots WHERE name = $1`,
    [
      name,
      storableJson(
        claims.map(({ id, claimToken, note, wakeAt }) => ({ id, claimToken, note, wakeAt })),
      ),
      wishesJson(claims),
      endsJson(claims),
    ],
    PREPARE,
  );
  return rows.map(({ token }) => token);
}

/** What a failure at the time `at` does to a row. Each argument is SQL. */
function failing(error: string, at: string, { bots, claims: { backoff } }: Settings): string {
  const waitMs = backoffSql(
    { initial: String(backoff.initial), max: String(backoff.max) },
    'failures + 1',
  );
  const until = `${at} + ${waitMs} * interval '1 ms'`;
  // An event that came during the call gets a call of its own.
  const givesUp = `failures + 1 >= ${bots.maxFailuresWhenClosed} AND NOT woken AND NOT ${IS_OPEN}`;
  return `failures = failures + 1, last_error = ${error}, handled_at = now(), backoff_until = ${until},
    given_up_at = CASE WHEN ${givesUp} THEN now() END, due_at = CASE WHEN ${givesUp} THEN 'infinity' ELSE ${until} END`;
}

/** For the rows of `ended`. One that is given up no longer counts. */
const NOTE_FAILURES = `failing_since = coalesce(failing_since, now()),
  failed_ids = (ARRAY(SELECT subject_id FROM ended WHERE due_at < 'infinity')
    || ARRAY(SELECT unnest(failed_ids) EXCEPT SELECT subject_id FROM ended))[1:20]`;

export function failClaim(
  sql: Sql,
  held: Held,
  end: CallEnd & { error: string },
  settings: Settings,
): Promise<boolean> {
  const set = `runs_alone = false, ${failing('$5', 'now()', settings)}`;
  return endClaim(
    sql,
    held,
    { set, onBot: `${NOTE_FAILURES} WHERE true`, where: 'retry_at IS NULL' },
    end,
    [storableText(end.error.slice(0, MAX_NOTE_CHARS))],
  );
}

/** Any of the pull requests that a process held may have killed it, so each backs off and then runs alone. */
export async function failLapsedClaims(sql: Sql, name: string, settings: Settings): Promise<void> {
  const ends = `(SELECT NULL AS note, $2 AS error, true AS "isInterrupted", '{}'::text[] AS log, 0 AS bytes) e WHERE true`;
  await sql.query(
    `WITH ended AS (
       UPDATE bot_queue SET claim_token = NULL, runs_alone = true, ${failing('$2', 'due_at', settings)}
       WHERE ${unlockedRows('bot_queue', 'ctid', 'bot = $1 AND claim_token IS NOT NULL AND due_at <= now()')}
       RETURNING ${ENDED}), ${recording(ends)}
     UPDATE bots SET ${NOTE_FAILURES} WHERE name = $1 AND EXISTS (SELECT FROM ended)`,
    [name, LAPSED],
  );
}

/** For a bot that is stopping. It is no failure, and the next process gets the row at once. It is recorded if it did anything. */
export function releaseClaim(sql: Sql, held: Held): Promise<boolean> {
  const recordsIf = `(call_log <> '{}' OR EXISTS (
    SELECT FROM bot_steps s WHERE (s.bot, s.subject_id, s.kind, s.call_id) = (ended.bot, ended.subject_id, ended.kind, ended.call_id)))`;
  const ending = { set: 'due_at = now()', onBot: 'last_contact_at = now() WHERE true', recordsIf };
  return endClaim(sql, held, ending, { error: STOPPED, isInterrupted: true });
}

/** Also for a call that began just as its bot went live. */
const IS_DRY_RUN = `dry_run OR (given ? 'isDryRun') IS TRUE AS "dryRun"`;

/** The subject of a lease that still runs. */
export async function findLeased(sql: Sql, held: Held) {
  const [row] = await sql.query<
    {
      kind: SubjectKindName;
      repositoryId: string | null;
      isFresh: boolean;
      given: Given | null;
      events: BotEvent[];
    } & RepositoryRef &
      Pick<Bot, 'permissions' | 'dryRun'>
  >(
    `SELECT kind, repository_id AS "repositoryId", repo.full_name AS repository, repo.installation_id AS "installationId", b.permissions,
       is_fresh AS "isFresh", given, events, ${IS_DRY_RUN}
     FROM bot_queue JOIN bots b ON b.name = bot LEFT JOIN github_repositories repo ON repo.id = repository_id
     WHERE ${HELD} AND due_at > now() AND ${takes('bot_queue.repository_id')} AND ${isActive('bot_queue.repository_id')}`,
    valuesOf(held),
    PREPARE,
  );
  return row;
}

export type LeasedRow = NonNullable<Awaited<ReturnType<typeof findLeased>>>;

/** The kinds of the subjects that these tokens hold, and their bot. */
export function findHeld(sql: Sql, name: string, claims: Omit<Held, 'name'>[]) {
  return sql.query<
    Pick<Bot, 'name' | 'permissions' | 'dryRun'> & { claimToken: string; kind: SubjectKindName }
  >(
    `SELECT name, permissions, claim_token AS "claimToken", kind, ${IS_DRY_RUN} FROM bots, unnest($2::bigint[], $3::text[]) AS g (id, token),
       LATERAL (SELECT claim_token, kind, given FROM bot_queue WHERE bot = $1 AND subject_id = g.id AND claim_token::text = token LIMIT 1) q
     WHERE name = $1`,
    [name, claims.map(({ id }) => id), claims.map(({ claimToken }) => claimToken)],
    PREPARE,
  );
}
