import type { CallItem } from '../../../../contracts/calls.js';
import type { Page, PageRequest } from '../../../../platform/paging.js';
import { unlockedRows } from '../../../../platform/postgres/claim.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { selectPage, type Listing } from '../../../../platform/postgres/page.js';
import { subjectOf } from '../../subjects/kinds.js';
import type { SubjectKey } from '../../subjects/subject.js';

// Reading the table `bot_calls`.

/** A page ends early once its calls hold this much. */
const MAX_PAGE_BYTES = 16 * 1024 * 1024;

export interface CallRow extends Pick<
  CallItem,
  | 'id'
  | 'bot'
  | 'kind'
  | 'subjectId'
  | 'subject'
  | 'startedAt'
  | 'durationMs'
  | 'interrupted'
  | 'note'
  | 'error'
> {
  bytes: number;
  input: string;
  log: string[];
}

// `cleanup` deletes a run that has succeeded.
const SUBJECT = `concat((SELECT full_name FROM github_repositories r WHERE r.id = c.repository_id),
  CASE c.kind WHEN 'workflow_run' THEN '/actions/runs/' || c.subject_id ELSE (SELECT label FROM (${subjectOf('c.kind', 'c.subject_id')}) subject) END)`;

const COLUMNS = `c.id, c.bot, c.kind, c.subject_id AS "subjectId", ${SUBJECT} AS subject, started_at AS "startedAt", duration_ms AS "durationMs",
  is_interrupted AS interrupted, c.note, error, bytes, input, log`;

export interface CallQuery extends PageRequest {
  bot?: string;
  subject?: SubjectKey;
  since?: string;
  failed?: boolean;
}

/** Newest first. */
export async function selectCalls(sql: Sql, query: CallQuery): Promise<Page<CallRow>> {
  const { bot, subject, since, failed, limit } = query;
  const outcome = failed === undefined ? '' : `WHERE error IS ${failed ? 'NOT NULL' : 'NULL'}`;
  const listing: Listing = {
    select: COLUMNS,
    from: `(SELECT * FROM bot_calls ${outcome}) c`,
    where: [
      ['bot = ?', bot],
      ['subject_id = ?', subject?.id],
      ['kind = ?', subject?.kind],
      ['started_at >= ?', since],
    ],
    orderBy: ['started_at', 'id'],
    direction: 'DESC',
  };
  const page = await selectPage<CallRow>(sql, listing, query);
  let total = 0;
  const fitting = page.items.filter(({ bytes }) => (total += bytes) <= MAX_PAGE_BYTES).length;
  return fitting === page.items.length || limit === 1
    ? page
    : selectCalls(sql, { ...query, limit: Math.max(fitting, 1) });
}

export const findCalls = (sql: Sql, ids: string[]) =>
  sql.query<CallRow>(`SELECT ${COLUMNS} FROM bot_calls c WHERE id = ANY($1)`, [ids]);

export interface StepRow {
  key: string;
  result: string | null;
  error: string | null;
  ranInIt: boolean;
}

/** By call: the steps that ran in it, and `withEarlier` those that had run before. */
export async function readStepsOf(
  sql: Sql,
  calls: (CallRow & { dryRun: boolean })[],
  withEarlier: boolean,
): Promise<Map<string, StepRow[]>> {
  const of = (table: string) => `SELECT key, result, error, call_id, created_at FROM ${table} s
    WHERE (s.bot, s.subject_id, s.kind) = (c.bot, c."subjectId", c.kind) AND call_id ${withEarlier ? '<=' : '='} c.id`;
  const rows = await sql.query<{ id: string; steps: StepRow[] }>(
    `SELECT c.id, steps FROM json_to_recordset($1) AS c (id bigint, bot text, kind text, "subjectId" bigint, "dryRun" boolean), LATERAL (
       SELECT coalesce(json_agg(json_build_object('key', key, 'result', result, 'error', error, 'ranInIt', call_id = c.id) ORDER BY created_at), '[]') AS steps
       FROM (${of('bot_steps')} UNION ALL ${of('bot_forgotten_steps')} AND c."dryRun") s) found`,
    [
      JSON.stringify(
        calls.map(({ id, bot, kind, subjectId, dryRun }) => ({ id, bot, kind, subjectId, dryRun })),
      ),
    ],
  );
  return new Map(rows.map(({ id, steps }) => [id, steps]));
}

/** A page of the subjects of `second`, with the last call that each bot has completed. */
export function selectLastCalls(sql: Sql, first: string, second: string, page: PageRequest) {
  const last = (
    bot: string,
  ) => `(SELECT id FROM bot_calls c WHERE (c.subject_id, c.bot, c.kind) = (q.subject_id, ${bot}, q.kind)
    AND NOT is_interrupted ORDER BY started_at DESC, id DESC LIMIT 1)`;
  return selectPage<{ first: string | null; second: string | null }>(
    sql,
    {
      select: `${last('(SELECT $1::text)')} AS first, ${last('q.bot')} AS second`,
      from: 'bot_queue q',
      where: [
        ['bot <> ?', first],
        ['bot = ?', second],
      ],
      orderBy: ['subject_id', 'kind'],
      direction: 'ASC',
    },
    page,
  );
}

/** In batches, so that no statement is slow however many there are. */
export async function deleteCalls(sql: Sql, bot: string): Promise<void> {
  const some = unlockedRows('bot_calls', 'ctid', 'bot = $1', '10000');
  while ((await sql.query(`DELETE FROM bot_calls WHERE ${some} RETURNING 1`, [bot])).length > 0);
}
