import type { Sql } from '../../../../platform/postgres/database.js';
import type { SubjectKey } from '../../subjects/subject.js';
import type { ListedLabel } from '../rules/labels.js';

// The table `bot_labels`. Names are in lower case.

const OF_SUBJECT = 'subject_id = $1 AND kind = $2';

export function readListedLabels(sql: Sql, { id, kind }: SubjectKey): Promise<ListedLabel[]> {
  return sql.query(
    `SELECT bot, name, is_added AS "isAdded", is_sent AS "isSent" FROM bot_labels WHERE ${OF_SUBJECT}`,
    [id, kind],
    { prepare: true },
  );
}

/** One that it lists already stays as added as it was. */
export async function listLabels(
  sql: Sql,
  { id, kind }: SubjectKey,
  bot: string,
  names: string[],
  { isAdded, isSent }: Pick<ListedLabel, 'isAdded' | 'isSent'>,
): Promise<void> {
  if (names.length === 0) return;
  await sql.query(
    `INSERT INTO bot_labels SELECT $1, $2, $3, unnest($4::text[]), $5, $6
     ON CONFLICT (subject_id, kind, bot, name) DO UPDATE SET is_sent = excluded.is_sent`,
    [id, kind, bot, names, isAdded, isSent],
  );
}

export async function forgetUnsentLabels(
  sql: Sql,
  { id, kind }: SubjectKey,
  bot: string,
): Promise<void> {
  await sql.query(`DELETE FROM bot_labels WHERE ${OF_SUBJECT} AND bot = $3 AND NOT is_sent`, [
    id,
    kind,
    bot,
  ]);
}

/** One that it added passes to the bots that still list it. */
export async function unlistLabels(
  sql: Sql,
  { id, kind }: SubjectKey,
  bot: string,
  names: string[],
): Promise<void> {
  if (names.length === 0) return;
  await sql.query(
    `WITH gone AS (DELETE FROM bot_labels WHERE ${OF_SUBJECT} AND bot = $3 AND name = ANY($4) RETURNING name, is_added)
     UPDATE bot_labels SET is_added = true WHERE ${OF_SUBJECT} AND bot <> $3 AND name IN (SELECT name FROM gone WHERE is_added)`,
    [id, kind, bot, names],
  );
}

/** These are now on or off by another's doing, so no bot's list removes them. */
export async function disownLabels(
  sql: Sql,
  labels: (SubjectKey & { name: string })[],
): Promise<void> {
  if (labels.length === 0) return;
  await sql.query(
    `UPDATE bot_labels l SET is_added = false FROM json_to_recordset($1) AS g (id bigint, kind text, name text)
     WHERE (l.subject_id, l.kind, l.name) = (g.id, g.kind, g.name) AND is_added`,
    [JSON.stringify(labels.map(({ id, kind, name }) => ({ id, kind, name })))],
  );
}
