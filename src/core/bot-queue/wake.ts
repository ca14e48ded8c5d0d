import { hash } from 'node:crypto';
import type { Database, Sql } from '../../platform/postgres/database.js';
import { foldWakes, type Wake } from './rules/wake.js';
import { enqueue, lockForWaking } from './store.js';

/** How many pull requests one transaction wakes, beyond those that an event of their own is about. */
const MAX_WOKEN = 200;

/** Call it last in the transaction that wrote what the bots are to see, so that no wake-up is lost. */
export async function wakeBots(sql: Sql, all: Wake[]): Promise<void> {
  const wanted = all.length > 0 && (await lockForWaking(sql));
  if (!wanted) return;
  const wakes = foldWakes([...(await takeEarlyWakes(sql, all)), ...all]).filter(
    ({ kinds }) => kinds?.some((kind) => wanted.includes(kind)) ?? true,
  );
  const found = await findPullRequests(sql, wakes);
  const now: Wake[] = [];
  let room = MAX_WOKEN;
  for (const wake of wakes) {
    const ids = found.get(targetOf(wake)) ?? wake.ids ?? [];
    if (ids.length === 0) await keepIfEarly(sql, wake);
    else if (ids.length > 1 && ids.length > room) await postpone(sql, wake, ids);
    else {
      now.push({ ...wake, ids });
      if (ids.length > 1) room -= ids.length;
    }
  }
  await enqueue(sql, now);
}

/** A review may name a pull request that has no row. Whoever else gives ids has written those rows. */
const mayBeEarly = ({ kinds, event }: Wake) =>
  event !== undefined && kinds?.some((kind) => kind === 'comments' || kind === 'reviews') === true;

const targetOf = ({ repositoryId, ids, number, headSha, ifNameRepeats, baseRef, ...wake }: Wake) =>
  ids && !mayBeEarly(wake)
    ? ''
    : JSON.stringify({ repositoryId, id: ids?.[0], number, headSha, ifNameRepeats, baseRef });

async function findPullRequests(sql: Sql, wakes: Wake[]): Promise<Map<string, string[]>> {
  const targets = [...new Set(wakes.map(targetOf))].filter((target) => target !== '');
  if (targets.length === 0) return new Map();
  const matching = (field: string, condition: string) =>
    `SELECT id FROM github_pull_requests WHERE w."${field}" IS NOT NULL AND ${condition}`;
  const nameRepeats = `EXISTS (SELECT FROM github_check_runs c
    WHERE c.head_sha = w."headSha" AND c.repository_id + 0 = w."repositoryId" GROUP BY name HAVING count(*) > 1)`;
  const rows = await sql.query<{ ids: string[] }>(
    `SELECT ARRAY(${matching('id', 'id = w.id')}
       UNION ALL ${matching('number', 'number = w.number AND repository_id = w."repositoryId"')}
       UNION ALL ${matching('headSha', `state = 'open' AND head_sha = w."headSha" AND repository_id + 0 = w."repositoryId" AND (w."ifNameRepeats" IS NULL OR ${nameRepeats})`)}
       UNION ALL ${matching('baseRef', `state = 'open' AND base_ref = w."baseRef" AND repository_id = w."repositoryId"`)}) AS ids
     FROM ROWS FROM (jsonb_to_recordset($1) AS ("repositoryId" bigint, id bigint, number int, "headSha" text,
       "ifNameRepeats" boolean, "baseRef" text)) WITH ORDINALITY AS w
     ORDER BY ordinality`,
    [`[${targets.join()}]`],
  );
  return new Map(targets.map((target, index) => [target, rows[index]?.ids ?? []]));
}

async function keepIfEarly(sql: Sql, wake: Wake): Promise<void> {
  if (!mayBeEarly(wake)) return;
  await sql.query('INSERT INTO bot_early_wakes (target, wake) VALUES ($1, $2)', [
    wake.ids?.[0] ?? `${String(wake.repositoryId)}#${String(wake.number)}`,
    JSON.stringify(wake),
  ]);
}

/** Whoever adds a pull request's row wakes it with no kind in particular. */
async function takeEarlyWakes(sql: Sql, wakes: Wake[]): Promise<Wake[]> {
  const ids = wakes.flatMap(({ kinds, ids = [] }) => (kinds?.length ? [] : ids));
  if (ids.length === 0) return [];
  const rows = await sql.query<{ wake: Wake }>(
    `WITH taken AS (DELETE FROM bot_early_wakes WHERE target = ANY(ARRAY(
         SELECT unnest(ARRAY[id::text, repository_id || '#' || number]) FROM github_pull_requests
         WHERE id = ANY(ARRAY(SELECT unnest($1::bigint[])))))
       RETURNING id, wake)
     SELECT wake FROM taken ORDER BY id`,
    [ids],
  );
  return rows.map(({ wake }) => wake);
}

async function postpone(sql: Sql, wake: Wake, ids: string[]): Promise<void> {
  const { event, receivedAt, kinds, except } = wake;
  const sameAs = [targetOf(wake) || ids, kinds, except, event?.event, event?.action];
  await sql.query(
    `INSERT INTO bot_large_wakes (digest, wake, ids) VALUES ($1, $2, $3)
     ON CONFLICT (digest) WHERE done = 0 DO UPDATE SET wake = excluded.wake, ids = excluded.ids`,
    [
      hash('sha256', JSON.stringify(sameAs)),
      JSON.stringify({ event, receivedAt, kinds, except }),
      ids,
    ],
  );
}

/** Does the next part of the oldest large wake-up. False if there is none. */
export async function advanceLargeWakes(db: Database): Promise<boolean> {
  if ((await db.query('SELECT FROM bot_large_wakes LIMIT 1')).length === 0) return false;
  await db.transaction(async (sql) => {
    await lockForWaking(sql);
    const parts = await sql.query<{ wake: Wake; ids: string[] }>(
      `UPDATE bot_large_wakes SET done = done + ${MAX_WOKEN} WHERE id = (SELECT min(id) FROM bot_large_wakes)
       RETURNING wake, ids[done - ${MAX_WOKEN - 1}:done]`,
    );
    await sql.query('DELETE FROM bot_large_wakes WHERE done > 0 AND done >= cardinality(ids)');
    await enqueue(
      sql,
      parts.map(({ wake, ids }) => ({ ...wake, ids })),
    );
  });
  return true;
}
