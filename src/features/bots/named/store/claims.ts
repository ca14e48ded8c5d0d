import { BOTS_CHANNEL, IN_SCOPE } from '../../../../core/bot-queue/store.js';
import { claimStatement } from '../../../../platform/postgres/claim.js';
import type { Database, Sql } from '../../../../platform/postgres/database.js';
import { backoffSql, fromNow } from '../../../../platform/postgres/time.js';
import { storableJson, storableText } from '../../../../platform/text/safe-text.js';
import type { BotClaim } from '../rules/items.js';
import type { Bot } from './bots.js';

// A bot's side of `bot_queue`. As in the unnamed queue, a token holds its row until the claim ends or
// another replaces it, so late work that nobody took over counts.

export interface Held {
  name: string;
  id: string;
  claimToken: string;
}

export type Leased = Pick<BotClaim, 'id' | 'claimToken' | 'events' | 'eventsCut' | 'failures'>;

const PREPARE = { prepare: true };
const LAPSED = 'The lease ran out: the bot died, or lost contact.';
/** With `onePerRepository`, how many due rows a claim looks through for different repositories. */
const CANDIDATES = 200;

// Compared as text, so that a token that is no UUID is merely a wrong one.
export const HELD = 'bot = $1 AND pull_request_id = $2 AND bot_queue.claim_token::text = $3';
export const valuesOf = ({ name, id, claimToken }: Held) => [name, id, claimToken];

const END_CLAIM = 'ended_claim_token = claim_token, claim_token = NULL';
/** The bot's row is written at most every 5 s, or every call would queue for it. */
const isOld = (column: string) => `coalesce(${column} < now() - interval '5 s', true)`;
const NOTE_CONTACT = `UPDATE bots SET last_contact_at = now() WHERE name = $1 AND ${isOld('last_contact_at')}`;
const noteFailure = (
  id: string,
  error: string,
) => `last_error = ${error}, failing_since = coalesce(failing_since, now()),
  failed_ids = (array_prepend(${id}, array_remove(failed_ids, ${id})))[1:20]`;

/** The bot is read again here, so that a pause or a narrower scope counts at once. */
const DUE = `bot = $1 AND due_at <= now() AND (SELECT NOT paused FROM bots WHERE name = $1)
  AND (SELECT ${IN_SCOPE} FROM github_pull_requests p, bots b WHERE p.id = pull_request_id AND b.name = $1)`;

/** A lease that ran out is a failure. Its row is due at the lease's end, which puts it behind those that wait. */
async function lease(
  sql: Sql,
  name: string,
  due: string,
  limit: number,
  leaseMs: number,
): Promise<Leased[]> {
  const claim = claimStatement({
    table: 'bot_queue',
    key: 'bot, pull_request_id',
    due,
    orderBy: 'due_at',
    limit: '$2',
    lease: { column: 'due_at', ms: '$3::integer' },
    set: `claim_token = gen_random_uuid(), woken = false, recheck_at = NULL, claimed_event_count = event_count,
      failures = failures + (claim_token IS NOT NULL)::int,
      last_error = CASE WHEN claim_token IS NULL THEN last_error ELSE '${LAPSED}' END`,
    returning: `pull_request_id AS id, claim_token AS "claimToken", events, failures,
      event_count > jsonb_array_length(events) AS "eventsCut", coalesce(last_error = '${LAPSED}', false) AS lapsed`,
  });
  const rows = await sql.query<Leased & { lapsed: boolean }>(
    claim,
    [name, limit, leaseMs],
    PREPARE,
  );
  for (const { id } of rows.filter(({ lapsed }) => lapsed))
    await sql.query(`UPDATE bots SET ${noteFailure('$2::bigint', '$3')} WHERE name = $1`, [
      name,
      id,
      LAPSED,
    ]);
  return rows;
}

export function leasePullRequests(
  db: Database,
  { name, onePerRepository }: Bot,
  limit: number,
  leaseMs: number,
): Promise<Leased[]> {
  if (!onePerRepository) return lease(db, name, DUE, limit, leaseMs);
  return db.transaction(async (sql) => {
    // One claim at a time, or two could each find the same repository free.
    await sql.query(`SELECT pg_advisory_xact_lock(hashtext('hookwarden bot'), hashtext($1))`, [
      name,
    ]);
    const firstOfEach = `SELECT DISTINCT ON (repository_id) pull_request_id FROM (
        SELECT pull_request_id, repository_id, due_at FROM bot_queue
        WHERE coalesce(repository_id, 0) <> ALL(ARRAY(
            SELECT coalesce(repository_id, 0) FROM bot_queue WHERE bot = $1 AND claim_token IS NOT NULL AND due_at > now()))
          AND ${DUE}
        ORDER BY due_at LIMIT ${CANDIDATES}) AS first
      ORDER BY repository_id, due_at`;
    return lease(
      sql,
      name,
      `bot = $1 AND pull_request_id = ANY(ARRAY(${firstOfEach})) AND due_at + interval '0' <= now()`,
      limit,
      leaseMs,
    );
  }, PREPARE);
}

export async function noteContact(sql: Sql, name: string): Promise<void> {
  await sql.query(NOTE_CONTACT, [name], PREPARE);
}

export async function recheckLater(
  sql: Sql,
  name: string,
  ids: string[],
  waitMs: number,
): Promise<void> {
  for (const id of ids)
    await sql.query(
      `UPDATE bot_queue SET recheck_at = ${fromNow('$3')} WHERE bot = $1 AND pull_request_id = $2`,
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

const NOTIFY_IF_DUE = `CASE WHEN due_at <= now() OR one_per_repository THEN pg_notify('${BOTS_CHANNEL}', name) END`;

/** Ends a claim with `set`, and notes it on the bot. It is safe to repeat. False if the token holds nothing. */
async function endClaim(
  sql: Sql,
  held: Held,
  set: string,
  onBot: string,
  values: unknown[],
): Promise<boolean> {
  const rows = await sql.query(
    `WITH ended AS (UPDATE bot_queue SET ${END_CLAIM}, ${set} WHERE ${HELD} RETURNING due_at),
       noted AS (UPDATE bots SET ${onBot} AND name = $1 AND EXISTS (SELECT FROM ended))
     SELECT ${NOTIFY_IF_DUE}
     FROM ended, bots WHERE name = $1`,
    [...valuesOf(held), ...values],
    PREPARE,
  );
  if (rows.length > 0) return true;
  const repeated =
    'SELECT FROM bot_queue WHERE bot = $1 AND pull_request_id = $2 AND ended_claim_token::text = $3';
  return (await sql.query(repeated, valuesOf(held))).length > 0;
}

/** What a success does to a row, given the SQL for its note, its `wakeAt` and `resyncEvery`. */
function finishing(note: string, wakeAt: string, resyncMs: string): string {
  const resyncAt = `(SELECT ${fromNow(resyncMs)} FROM github_pull_requests WHERE id = pull_request_id AND state = 'open')`;
  return `failures = 0, backoff_until = NULL, last_error = NULL, note = ${note}, handled_at = now(),
    due_at = CASE WHEN woken THEN now() ELSE greatest(now(), least(${wakeAt}, recheck_at, ${resyncAt}, 'infinity')) END,
    event_count = event_count - claimed_event_count,
    events = CASE WHEN event_count = claimed_event_count THEN '[]' ELSE
      jsonb_path_query_array(events, '$[last - $n + 1 to last]', jsonb_build_object('n', event_count - claimed_event_count)) END`;
}

const NOTE_SUCCESS = `last_success_at = now(), last_contact_at = now(), failed_ids = '{}', failing_since = NULL
  WHERE (failing_since IS NOT NULL OR ${isOld('last_success_at')})`;

interface Success {
  note?: string | null;
  wakeAt?: Date | null;
}

export function finishClaim(
  sql: Sql,
  held: Held,
  { note, wakeAt }: Success,
  resyncMs: number,
): Promise<boolean> {
  const values = [note == null ? null : storableText(note), wakeAt, resyncMs];
  return endClaim(sql, held, finishing('$4', '$5::timestamptz', '$6'), NOTE_SUCCESS, values);
}

/**
 * The same for several, and returns the tokens that it ended. It leaves out a row that is locked, since
 * a batch of deliveries takes these rows in another order.
 */
export async function finishClaims(
  sql: Sql,
  name: string,
  claims: (Omit<Held, 'name'> & Success)[],
  resyncMs: number,
): Promise<string[]> {
  const rows = await sql.query<{ token: string }>(
    `WITH given AS (
       SELECT g.id AS given_id, g.note AS given_note, g."wakeAt"
       FROM json_to_recordset($2) AS g (id bigint, "claimToken" text, note text, "wakeAt" timestamptz),
         LATERAL (SELECT FROM bot_queue WHERE bot = $1 AND pull_request_id = g.id AND claim_token::text = g."claimToken"
           FOR NO KEY UPDATE SKIP LOCKED) AS locked
     ), ended AS (
       UPDATE bot_queue SET ${END_CLAIM}, ${finishing('given_note', '"wakeAt"', '$3')} FROM given
       WHERE bot = $1 AND pull_request_id = given_id AND pull_request_id = ANY(ARRAY(SELECT given_id FROM given))
       RETURNING due_at, ended_claim_token
     ), noted AS (UPDATE bots SET ${NOTE_SUCCESS} AND name = $1 AND EXISTS (SELECT FROM ended))
     SELECT ended_claim_token AS token, ${NOTIFY_IF_DUE} FROM ended, bots WHERE name = $1`,
    [name, storableJson(claims), resyncMs],
    PREPARE,
  );
  return rows.map(({ token }) => token);
}

export function failClaim(
  sql: Sql,
  held: Held,
  error: string,
  backoff: { initial: number; max: number },
): Promise<boolean> {
  const until = fromNow(backoffSql({ initial: '$5', max: '$6' }, 'failures + 1'));
  return endClaim(
    sql,
    held,
    `failures = failures + 1, last_error = $4, handled_at = now(), backoff_until = ${until}, due_at = ${until}`,
    `${noteFailure('$2::bigint', '$4')} WHERE true`,
    [storableText(error), backoff.initial, backoff.max],
  );
}

/** For a bot that is stopping. It is no failure, and the next process gets the row at once. */
export function releaseClaim(sql: Sql, held: Held): Promise<boolean> {
  return endClaim(
    sql,
    held,
    `due_at = now(), last_error = nullif(last_error, '${LAPSED}')`,
    'last_contact_at = now() WHERE true',
    [],
  );
}

/** The pull request of a lease that still runs. */
export async function findLeased(sql: Sql, held: Held) {
  const [row] = await sql.query<{
    id: string;
    number: number | null;
    version: string;
    repositoryId: string | null;
    repository: string | null;
    installationId: string | null;
    permissions: Bot['permissions'];
  }>(
    `SELECT p.id, number, p.version, p.repository_id AS "repositoryId", p.repository,
       r.installation_id AS "installationId", b.permissions
     FROM bot_queue JOIN bots b ON b.name = bot JOIN github_pull_requests p ON p.id = pull_request_id
       LEFT JOIN github_repositories r ON r.id = p.repository_id
     WHERE ${HELD} AND due_at > now() AND ${IN_SCOPE}`,
    valuesOf(held),
  );
  return row;
}
