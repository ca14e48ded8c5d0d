import { HOUR } from '../../../../platform/duration.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { ago } from '../../../../platform/postgres/time.js';
import type { Wake } from '../../queue/rules/wake.js';
import type { SubjectKey } from '../../subjects/subject.js';
import { disownLabels } from './labels.js';

// The table `bot_expected_events`. GitHub names only the App as the sender of an event, and not the bot.

/** A write that changed nothing causes no event. */
export const EXPECTED_FOR_MS = HOUR;
const IS_RECENT = `e.created_at > ${ago(String(EXPECTED_FOR_MS))}`;

export async function expectEvents(
  sql: Sql,
  { id, kind }: SubjectKey,
  bot: string,
  names: string[],
): Promise<void> {
  await sql.query(
    `INSERT INTO bot_expected_events SELECT $1, $2, unnest($3::text[]), $4
     ON CONFLICT (subject_id, kind, name) DO UPDATE SET bot = excluded.bot, created_at = now()`,
    [id, kind, names, bot],
  );
}

export async function readExpectedEvents(sql: Sql, { id, kind }: SubjectKey): Promise<string[]> {
  const rows = await sql.query<{ name: string }>(
    `SELECT name FROM bot_expected_events e WHERE subject_id = $1 AND kind = $2 AND ${IS_RECENT}`,
    [id, kind],
    { prepare: true },
  );
  return rows.map(({ name }) => name);
}

/** Marks each wake that a bot's write has caused with that bot. A label that anyone else takes off is no longer a bot's. */
export async function attributeWakes(sql: Sql, wakes: Wake[]): Promise<void> {
  const changes = wakes.flatMap((wake) => {
    const { kind, ids: [id] = [], change: name, event } = wake;
    return id === undefined || name === undefined
      ? []
      : { wake, kind, id, name, sender: event?.sender };
  });
  const byApps = changes.filter(({ sender }) => sender?.endsWith('[bot]'));
  const taken =
    byApps.length === 0
      ? []
      : await sql.query<{ place: number; bot: string }>(
          `DELETE FROM bot_expected_events e USING bots b, json_to_recordset($1) AS g (place int, id bigint, kind text, name text, sender text)
           WHERE (e.subject_id, e.kind, e.name) = (g.id, g.kind, g.name) AND b.name = e.bot AND b.app_login = g.sender AND ${IS_RECENT}
           RETURNING place, e.bot`,
          [JSON.stringify(byApps.map((change, place) => ({ ...change, place, wake: undefined })))],
        );
  for (const [place, { wake, kind, id, name }] of byApps.entries()) {
    wake.except = taken.find((row) => row.place === place)?.bot;
    // The row's own change wakes the bots too.
    if (name === 'reopened' && wake.except !== undefined)
      for (const other of wakes)
        if (other.kind === kind && !other.event && other.ids?.join() === id)
          other.except = wake.except;
  }
  await disownLabels(
    sql,
    changes.flatMap(({ wake, kind, id, name }) =>
      wake.except === undefined && name.startsWith('unlabeled ')
        ? { kind, id, name: name.slice('unlabeled '.length) }
        : [],
    ),
  );
}
