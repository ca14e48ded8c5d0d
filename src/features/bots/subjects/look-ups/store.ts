import { SECOND } from '../../../../platform/duration.js';
import { claimStatement, FIRST_IN_LINE } from '../../../../platform/postgres/claim.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { fromNow } from '../../../../platform/postgres/time.js';
import type { SubjectKey } from '../subject.js';

// The table `bot_look_ups`.

/** An event that is on its way may close the gap, at no cost. */
const GRACE_MS = 2 * SECOND;

export async function requestLookUp(
  sql: Sql,
  { kind, id }: SubjectKey,
  isSweep: boolean,
): Promise<void> {
  await sql.query(
    `INSERT INTO bot_look_ups AS l (subject_id, kind, due_at, is_sweep) VALUES ($1, $2, ${fromNow(String(GRACE_MS))}, $3)
     ON CONFLICT (subject_id, kind) DO UPDATE SET due_at = coalesce(l.due_at, excluded.due_at), is_sweep = $3
     WHERE l.due_at IS NULL OR (l.is_sweep AND NOT $3)`,
    [id, kind, isSweep],
  );
}

export async function noteAsked(
  sql: Sql,
  { kind, id }: SubjectKey,
  askedAt: Date | null,
): Promise<void> {
  await sql.query(
    `INSERT INTO bot_look_ups AS l (subject_id, kind, asked_at) VALUES ($1, $2, $3) ON CONFLICT (subject_id, kind)
     DO UPDATE SET asked_at = greatest(l.asked_at, $3), due_at = NULL, attempts = 0, refusal = NULL`,
    [id, kind, askedAt],
  );
}

export function takeLookUps(sql: Sql, limit: number, leaseMs: number) {
  return sql.query<SubjectKey & { isSweep: boolean; attempts: number }>(
    claimStatement({
      table: 'bot_look_ups',
      key: 'subject_id, kind',
      due: 'due_at <= now()',
      orderBy: 'is_sweep, due_at',
      limit: '$1',
      lease: { column: 'due_at', ms: '$2::float8' },
      set: 'attempts = attempts + 1',
      returning: 'subject_id AS id, kind, is_sweep AS "isSweep", attempts',
    }),
    [limit, leaseMs],
    FIRST_IN_LINE,
  );
}

/** Without a `refusal`, the last one stands. */
export async function retryLookUp(
  sql: Sql,
  { kind, id }: SubjectKey,
  waitMs: number,
  refusal?: string,
): Promise<void> {
  await sql.query(
    `UPDATE bot_look_ups SET due_at = ${fromNow('$3::float8')}, refusal = coalesce($4, refusal) WHERE subject_id = $1 AND kind = $2`,
    [id, kind, waitMs, refusal],
  );
}

export async function retryRefusedLookUps(sql: Sql): Promise<void> {
  await sql.query('UPDATE bot_look_ups SET due_at = now() WHERE refusal IS NOT NULL');
}
