import { MAX_STEPS } from '../../../../contracts/bots.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { storableText } from '../../../../platform/text/safe-text.js';
import { HELD, valuesOf, type Held } from './claims.js';

/** Undefined if the token holds nothing. `result` is JSON, or null for a step that returned nothing. */
export async function findStep(sql: Sql, held: Held, key: string) {
  const [row] = await sql.query<{ found: boolean; result: string | null; error: string | null }>(
    `SELECT s.key IS NOT NULL AS found, s.result, s.error FROM (SELECT kind FROM bot_queue WHERE ${HELD}) AS claim
     LEFT JOIN bot_steps s ON s.bot = $1 AND s.subject_id = $2 AND s.kind = claim.kind AND s.key = $4`,
    [...valuesOf(held), key],
    { prepare: true },
  );
  return row;
}

/** The first result of a key stays. Returns false if the token holds nothing, or there is no room. */
export async function storeStep(
  sql: Sql,
  held: Held,
  key: string,
  { json, error }: { json?: string | null; error?: string },
): Promise<boolean> {
  const rows = await sql.query(
    `INSERT INTO bot_steps AS s (bot, subject_id, kind, key, result, error, call_id)
     SELECT bot, subject_id, kind, $4, $5, $6, coalesce(call_id, 0) FROM bot_queue
     WHERE ${HELD} AND (SELECT count(*) FROM bot_steps WHERE bot = $1 AND subject_id = $2 AND kind = bot_queue.kind AND key <> $4) < ${MAX_STEPS}
     ON CONFLICT (bot, subject_id, kind, key) DO UPDATE SET result = s.result RETURNING 1`,
    [...valuesOf(held), key, json, error && storableText(error)],
    { prepare: true },
  );
  return rows.length > 0;
}

/** The same for several, at most one for each claim. Returns the tokens of those that it added. */
export async function storeSteps(
  sql: Sql,
  name: string,
  steps: { id: string; claimToken: string; key: string; json: string | null }[],
): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `INSERT INTO bot_steps (bot, subject_id, kind, key, result, call_id)
     SELECT $1, g.id, held.kind, g.key, g.json, coalesce(held.call_id, 0) FROM json_to_recordset($2) AS g (id bigint, "claimToken" text, key text, "json" text),
       LATERAL (SELECT kind, call_id FROM bot_queue WHERE bot = $1 AND subject_id = g.id AND claim_token::text = g."claimToken" LIMIT 1) AS held
     WHERE (SELECT count(*) FROM bot_steps WHERE bot = $1 AND subject_id = g.id AND kind = held.kind) < ${MAX_STEPS}
     ON CONFLICT DO NOTHING RETURNING subject_id AS id`,
    [name, JSON.stringify(steps)],
    { prepare: true },
  );
  const added = new Set(rows.map(({ id }) => id));
  return steps.filter(({ id }) => added.has(id)).map(({ claimToken }) => claimToken);
}

/** The keys of the steps that have run for these subjects, by id. */
export async function readStepKeys(
  sql: Sql,
  name: string,
  kind: string,
  ids: string[],
): Promise<Map<string, string[]>> {
  const rows = await sql.query<{ id: string; keys: string[] }>(
    `SELECT id, array_agg(key) AS keys FROM unnest($3::bigint[]) AS asked (id),
       LATERAL (SELECT key FROM bot_steps WHERE bot = $1 AND subject_id = id AND kind = $2 OFFSET 0) steps
     GROUP BY id`,
    [name, kind, ids],
    { prepare: true },
  );
  return new Map(rows.map(({ id, keys }) => [id, keys]));
}
