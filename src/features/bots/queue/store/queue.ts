import type { Commands } from '../../../../contracts/bots.js';
import type { SubjectKindName } from '../../../../contracts/subjects.js';
import { covers } from '../../../../core/scopes/store.js';
import { WHY_INACTIVE } from '../../../../core/state/tables/repositories.js';
import { unlockedRows } from '../../../../platform/postgres/claim.js';
import type { Database, Sql } from '../../../../platform/postgres/database.js';
import { HOLDER, isActive, isTaken, takes } from '../../registry/store/scope.js';
import type { SubjectKind } from '../../subjects/kind.js';
import { IS_OPEN, KINDS, SUBJECT_NAME, subjectOf } from '../../subjects/kinds.js';
import type { SubjectKey } from '../../subjects/subject.js';
import { BOTS_CHANNEL, lockForWaking, WAKE_ROW } from './enqueue.js';

// Changes to a whole queue. They go in small transactions, since deliveries wait for each.

const BATCH_ROWS = 2000;

/** Writes the open subjects in a bot's scope that meet `candidates`, which is SQL for the row `s`. */
async function inBatches(
  db: Database,
  name: string,
  kinds: SubjectKind[],
  candidates: string,
  onConflict: string,
): Promise<number> {
  let total = 0;
  for (const { name: kind, table, isOpen } of kinds)
    for (let afterId: string | null = '-1'; afterId !== null;) {
      const rows: { id: string }[] = await db.query(
        `SELECT s.id FROM ${table} s, bots b, (SELECT $3::text AS kind) asked
         WHERE b.name = $1 AND asked.kind = ANY(b.kinds) AND s.id > $2 AND ${isOpen} AND ${candidates}
           AND ${isTaken('s.repository_id')}
         ORDER BY s.id LIMIT ${BATCH_ROWS}`,
        [name, afterId, kind],
      );
      if (rows.length === 0) break;
      await db.transaction(async (sql) => {
        await lockForWaking(sql);
        await sql.query(
          `WITH written AS (
             INSERT INTO bot_queue AS q (bot, kind, subject_id, repository_id)
             SELECT b.name, $3, s.id, s.repository_id FROM ${table} s, bots b WHERE b.name = $1 AND s.id = ANY($2)
             ON CONFLICT (bot, subject_id, kind) ${onConflict})
           SELECT pg_notify('${BOTS_CHANNEL}', $1)`,
          [name, rows.map(({ id }) => id), kind],
        );
      });
      total += rows.length;
      afterId = rows.length < BATCH_ROWS ? null : (rows.at(-1)?.id ?? null);
    }
  return total;
}

/** Enqueues the open subjects that the bot's queue lacks, and returns how many. */
export function enqueueMissing(db: Database, name: string): Promise<number> {
  const isMissing =
    'NOT EXISTS (SELECT FROM bot_queue q WHERE bot = $1 AND subject_id = s.id AND q.kind = asked.kind)';
  return inBatches(
    db,
    name,
    Object.values(KINDS).filter(({ isSwept }) => isSwept),
    isMissing,
    'DO NOTHING',
  );
}

/** How many subjects of each kind a bot would start with. */
export async function countOpen(sql: Sql, name: string) {
  const counts = Object.values(KINDS).map(
    ({ name: kind, table, isOpen, isSwept }) =>
      `(SELECT count(*)::int FROM ${table} s WHERE ${String(isSwept)} AND ${isOpen} AND ${isTaken('s.repository_id')}) AS ${kind}`,
  );
  const [row] = await sql.query<Record<SubjectKindName, number>>(`SELECT ${counts.join()}`, [name]);
  return row as NonNullable<typeof row>;
}

/** The same as `wakeAll`, for one subject. False if the bot does not take it. */
export function wakeOne(db: Database, name: string, { kind, id }: SubjectKey): Promise<boolean> {
  return db.transaction(async (sql) => {
    await lockForWaking(sql);
    const rows = await sql.query(
      `INSERT INTO bot_queue AS q (bot, kind, subject_id, repository_id, is_fresh)
       SELECT b.name, $2, $3, p.repository_id, true FROM bots b, (${subjectOf('$2::text', '$3::bigint')}) p
       WHERE b.name = $1 AND $2 = ANY(b.kinds) AND ${takes('p.repository_id')} AND ${isActive('p.repository_id')}
       ON CONFLICT (bot, subject_id, kind) DO UPDATE SET woken = true, is_parked = false, is_fresh = true, given_up_at = NULL,
         backoff_until = NULL, self_wakes = 0, due_at = CASE WHEN q.claim_token IS NULL THEN least(q.due_at, now()) ELSE q.due_at END
       RETURNING pg_notify('${BOTS_CHANNEL}', bot)`,
      [name, kind, id],
    );
    return rows.length > 0;
  });
}

/** The subjects whose last call failed, the latest first. */
export function readFailing(sql: Sql, name: string, limit: number) {
  return sql.query<
    SubjectKey &
      Pick<Work, 'failures' | 'lastError' | 'handledAt'> & {
        subject: string;
        callId: string | null;
      }
  >(
    `SELECT kind, subject_id AS id, ${SUBJECT_NAME} AS subject, failures, last_error AS "lastError", handled_at AS "handledAt",
       (SELECT id FROM bot_calls c WHERE (c.subject_id, c.bot, c.kind) = (bot_queue.subject_id, bot_queue.bot, bot_queue.kind)
        ORDER BY started_at DESC, id DESC LIMIT 1) AS "callId"
     FROM bot_queue WHERE bot = $1 AND failures > 0 AND given_up_at IS NULL ORDER BY handled_at DESC LIMIT $2`,
    [name, limit],
  );
}

/** An operator's wake-up, which also ends a backoff. */
export async function wakeAll(db: Database, name: string): Promise<void> {
  await db.query(
    `UPDATE bot_queue SET backoff_until = NULL, due_at = least(due_at, now()), given_up_at = NULL, self_wakes = 0
     WHERE ${unlockedRows('bot_queue', 'ctid', 'bot = $1 AND backoff_until IS NOT NULL AND claim_token IS NULL')}`,
    [name],
  );
  await inBatches(db, name, Object.values(KINDS), 'true', `DO UPDATE SET ${WAKE_ROW}`);
}

/**
 * Makes the rows of subjects that have left a bot's scope wait for good, and those that have
 * come back due. They are kept, since their steps must not run again.
 */
export async function followScope(sql: Sql, name: string): Promise<void> {
  const isInScope = `(kind = ANY((SELECT kinds FROM bots WHERE name = $1)::text[]) AND ${isTaken('bot_queue.repository_id')})`;
  const change = (set: string, where: string) =>
    sql.query(
      `UPDATE bot_queue SET ${set} WHERE ${unlockedRows('bot_queue', 'ctid', `bot = $1 AND ${where}`)}`,
      [name],
    );
  await change(
    `due_at = 'infinity', is_parked = true, claim_token = NULL, failures = 0, backoff_until = NULL`,
    `(due_at <= now() OR (failures > 0 AND claim_token IS NULL AND due_at < 'infinity')) AND NOT ${isInScope}`,
  );
  // What it is no longer called with cannot make it `failing`.
  await sql.query(
    `UPDATE bots SET failed_ids = ARRAY(SELECT subject_id FROM bot_queue
       WHERE bot = $1 AND subject_id = ANY(failed_ids) AND due_at < 'infinity')
     WHERE name = $1 AND failed_ids <> '{}'`,
    [name],
  );
  await change(
    `is_parked = false, due_at = CASE WHEN given_up_at IS NULL AND (event_count > 0 OR ${IS_OPEN}) THEN least(due_at, now()) ELSE due_at END`,
    `is_parked AND claim_token IS NULL AND ${isInScope}`,
  );
}

export interface Work {
  bot: string;
  subject: string;
  paused: boolean;
  dueAt: Date | null;
  isRunning: boolean;
  failures: number;
  note: string | null;
  lastError: string | null;
  handledAt: Date | null;
  limitedUntil: Date | null;
  selfWakes: number;
  isGivenUp: boolean;
  isAllowed: boolean;
  problem: string | null;
  commands: Commands;
}

/** Where a subject stands with each bot. */
export function readWork(sql: Sql, kind: string, id: string): Promise<Work[]> {
  return sql.query(
    `SELECT bot, b.paused, nullif(due_at, 'infinity') AS "dueAt", claim_token IS NOT NULL AND due_at > now() AS "isRunning",
       q.failures, note, q.last_error AS "lastError", handled_at AS "handledAt", CASE WHEN limited_until > now() THEN limited_until END AS "limitedUntil",
       problem, b.commands, (SELECT ${SUBJECT_NAME} FROM (SELECT q.kind, q.subject_id, q.repository_id) bot_queue) AS subject,
       self_wakes AS "selfWakes", given_up_at IS NOT NULL AS "isGivenUp",
       ${covers(HOLDER, 'b.allowed_repositories', 'q.repository_id')} AS "isAllowed"
     FROM bots b JOIN bot_queue q ON q.bot = b.name AND q.subject_id = $1 AND q.kind = $2
     WHERE q.kind = ANY(b.kinds) ORDER BY bot`,
    [id, kind],
  );
}

/** Why no bot is called for a subject's repository, if there are bots. */
export async function findWhyInactive(sql: Sql, kind: string, id: string): Promise<string | null> {
  const [row] = await sql.query<{ why: string | null }>(
    `SELECT ${WHY_INACTIVE} AS why FROM github_repositories r, (${subjectOf('$1', '$2')}) subject
     WHERE r.id = subject.repository_id AND EXISTS (SELECT FROM bots)`,
    [kind, id],
  );
  return row?.why ?? null;
}
