import type { Database, Sql } from '../../../platform/postgres/database.js';
import { MAX_PREPARED_ROWS } from '../../../platform/postgres/prepared.js';
import { ago, fromNow } from '../../../platform/postgres/time.js';
import { storableJson, storableText } from '../../../platform/text/safe-text.js';
import type { ForwardEnd, PostResult } from '../rules/outcome.js';
import { IS_PENDING, isAbout, oldestPending, type PendingForward } from './due.js';

const KEPT_ATTEMPTS = 10;

export interface Attempt<Forward extends PendingForward = PendingForward> {
  forward: Forward;
  result: PostResult;
  end: ForwardEnd;
}

const GIVEN = `jsonb_to_recordset($2) AS given (id text, owed_at timestamptz, state text, wait_ms float8,
  holds boolean, failed_at_ms float8, failure text, late text, attempt jsonb)`;
const LOG_ATTEMPT = `last_attempt_at = (attempt ->> 'at')::timestamptz, last_result = attempt ->> 'result',
  attempt_log = CASE WHEN jsonb_array_length(attempt_log) < ${KEPT_ATTEMPTS} THEN attempt_log ELSE attempt_log - 0 END || attempt`;
// The list of ids keeps the planner on the primary key, whatever it believes of the table's size.
const SAME_FORWARD = `f.delivery_id = ANY(ARRAY(SELECT unnest($3::text[]))) AND f.delivery_id = given.id
  AND f.destination || '' = $1`;

async function write(sql: Sql, name: string, attempts: Attempt[]): Promise<void> {
  const values = (some: Attempt[]) => [
    name,
    storableJson(
      some.map(({ forward, result, end }) => ({
        id: forward.id,
        owed_at: forward.owedAt,
        state: end.state,
        wait_ms: end.waitMs,
        holds: end.holdsSubject,
        failed_at_ms: end.failedAtMs,
        late: forward.late,
        failure: end.failure,
        attempt: {
          at: new Date(result.startedMs).toISOString(),
          durationMs: Math.round(result.durationMs),
          status: result.status,
          result: result.text,
          answer: result.answer,
        },
      })),
    ),
    some.map(({ forward }) => forward.id),
  ];
  const rows = await sql.query<{ id: string }>(
    `UPDATE forwards f SET ${LOG_ATTEMPT}, state = given.state, attempts = attempts + 1,
       next_attempt_at = ${fromNow('wait_ms')}, finished_at = CASE WHEN given.state <> 'pending' THEN now() END,
       holds_subject = holds, failed_at_ms = given.failed_at_ms, late = given.late, failure = given.failure
     FROM ${GIVEN}
     WHERE ${SAME_FORWARD} AND f.owed_at = given.owed_at AND (f.state || '' = 'pending' OR given.state = 'delivered')
     RETURNING id`,
    values(attempts),
    { prepare: attempts.length <= MAX_PREPARED_ROWS },
  );
  if (rows.length === attempts.length) return;
  // The others were replayed while their post was under way. They stay due, and only log the attempt.
  const ended = new Set(rows.map(({ id }) => id));
  await sql.query(
    `UPDATE forwards f SET ${LOG_ATTEMPT} FROM ${GIVEN} WHERE ${SAME_FORWARD}`,
    values(attempts.filter(({ forward }) => !ended.has(forward.id))),
  );
}

/**
 * Records attempts in one commit, and finishes the pull requests whose last forward was accepted.
 * Returns those that it had to leave for later, because someone has their pull request locked.
 */
export async function recordAttempts<Each extends Attempt>(
  db: Database,
  name: string,
  attempts: Each[],
): Promise<Each[]> {
  const finishes = ({ forward, end }: Attempt) =>
    end.state === 'delivered' ? forward.pullRequestId : null;
  const pullRequestIds = attempts.flatMap((attempt) => finishes(attempt) ?? []);
  if (pullRequestIds.length === 0) {
    await write(db, name, attempts);
    return [];
  }
  return db.transaction(async (sql) => {
    // With the row locked, the last of several forwards sees that the others are done, and an event
    // that is being applied has either enqueued its forward or will make the row wait again.
    const rows = await sql.query<{ id: string }>(
      `SELECT id FROM github_pull_requests WHERE id = ANY($1) EXCEPT
       SELECT id FROM (SELECT id FROM github_pull_requests WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED) AS free`,
      [pullRequestIds],
    );
    const locked = new Set<string | null>(rows.map(({ id }) => id));
    await write(
      sql,
      name,
      attempts.filter((attempt) => !locked.has(finishes(attempt))),
    );
    await sql.query(
      `UPDATE github_pull_requests p SET processing_state = 'PROCESSED', updated_at = now()
       WHERE id = ANY($1) AND processing_state IN ('NEW', 'UPDATED', 'IDLE') AND claim_token IS NULL
         AND NOT EXISTS (SELECT FROM forwards WHERE pull_request_id = p.id AND ${IS_PENDING})`,
      [pullRequestIds.filter((id) => !locked.has(id))],
    );
    return attempts.filter((attempt) => locked.has(finishes(attempt)));
  });
}

/**
 * Where each pending forward of a subject has had its try and none got an answer, the destination is
 * down rather than choking on one. They hold their subject again, so that they go out in order at its return.
 */
export async function holdAgain(
  sql: Sql,
  name: string,
  subjects: string[],
  { activeMs, isSurelyDown }: { activeMs: number; isSurelyDown: boolean },
): Promise<void> {
  const pending = `forwards WHERE ${isAbout('$1::text', 'key')} AND ${IS_PENDING}`;
  await sql.query(
    `UPDATE forwards SET holds_subject = true, failed_at_ms = $3, next_attempt_at = now() WHERE ctid = ANY(ARRAY(
       SELECT tried.ctid FROM unnest($2::text[]) AS key,
         LATERAL (SELECT ctid FROM ${pending} AND failure = 'unanswered' AND NOT holds_subject AND late IS NULL FOR UPDATE SKIP LOCKED) AS tried
       WHERE $4 OR NOT EXISTS (SELECT FROM ${pending} AND holds_subject)))`,
    [name, [...new Set(subjects)], activeMs, isSurelyDown],
  );
}

const SET_ASIDE_AT_ONCE = 1000;

/** For forwards that get no attempt of their own: those to a destination that is down, or gone. */
export async function setAsideOverdue(
  sql: Sql,
  name: string,
  ageMs: number,
  why: string,
): Promise<number> {
  const rows = await sql.query(
    `UPDATE forwards SET state = 'set_aside', finished_at = now(), last_result = $3 WHERE ctid = ANY(ARRAY(
       SELECT ctid FROM forwards WHERE ctid = ANY(ARRAY(SELECT ctid FROM (${oldestPending('$1', SET_ASIDE_AT_ONCE)}) oldest))
         AND ${IS_PENDING} AND owed_at <= ${ago('$2')} FOR UPDATE SKIP LOCKED))
     RETURNING 1`,
    [name, ageMs, storableText(why)],
  );
  return (
    rows.length +
    (rows.length < SET_ASIDE_AT_ONCE ? 0 : await setAsideOverdue(sql, name, ageMs, why))
  );
}
