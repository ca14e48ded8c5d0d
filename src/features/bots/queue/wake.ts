import { hash } from 'node:crypto';
import type { Database, Sql } from '../../../platform/postgres/database.js';
import { KINDS } from '../subjects/kinds.js';
import { attributeWakes } from '../writes/store/expected-events.js';
import { foldWakes, targetOf, type Wake } from './rules/wake.js';
import { enqueue, lockForWaking } from './store/enqueue.js';

/** How many subjects one transaction wakes, beyond those that an event of their own is about. */
const MAX_WOKEN = 200;

/** Call it last in the transaction that wrote what the bots are to see, so that no wake-up is lost. */
export async function wakeBots(sql: Sql, given: Wake[]): Promise<void> {
  const all = given.filter(({ ids }) => ids?.length !== 0);
  const wanted = all.length > 0 && (await lockForWaking(sql));
  if (!wanted) return;
  const taken = all
    .filter(({ kind }) => wanted.includes(`on ${kind}`))
    .map((wake) => (KINDS[wake.kind].obeysWakeOn ? wake : { ...wake, reasons: undefined }));
  await attributeWakes(sql, taken);
  const wakes = foldWakes([...(await takeEarlyWakes(sql, taken)), ...taken]).filter(
    ({ reasons }) => reasons?.some((reason) => wanted.includes(reason)) ?? true,
  );
  const found = await findTargets(sql, wakes);
  const now: Wake[] = [];
  let room = MAX_WOKEN;
  for (const wake of wakes) {
    const ids = wake.ids ?? found.get(targetOf(wake)) ?? [];
    if (ids.length === 0) await keepIfEarly(sql, wake);
    else if (ids.length > 1 && ids.length > room) await postpone(sql, wake, ids);
    else {
      now.push({ ...wake, ids });
      if (ids.length > 1) room -= ids.length;
    }
  }
  await enqueue(sql, now);
}

async function findTargets(sql: Sql, wakes: Wake[]): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  for (const kind of Object.values(KINDS)) {
    const targets = new Map(
      wakes.flatMap((wake) =>
        wake.kind === kind.name && wake.target ? [[targetOf(wake), wake.target]] : [],
      ),
    );
    const ids = targets.size === 0 ? [] : ((await kind.find?.(sql, [...targets.values()])) ?? []);
    for (const [index, key] of [...targets.keys()].entries()) found.set(key, ids[index] ?? []);
  }
  return found;
}

async function keepIfEarly(sql: Sql, wake: Wake): Promise<void> {
  if (wake.earlyAs === undefined) return;
  await sql.query('INSERT INTO bot_early_wakes (target, wake) VALUES ($1, $2)', [
    wake.earlyAs,
    JSON.stringify(wake),
  ]);
}

/** Whoever adds a subject's row wakes it for no reason in particular. */
async function takeEarlyWakes(sql: Sql, wakes: Wake[]): Promise<Wake[]> {
  const taken: Wake[] = [];
  for (const { name, table, aliases } of Object.values(KINDS)) {
    const ids = wakes.flatMap(({ kind, reasons, ids = [] }) =>
      kind !== name || reasons?.length ? [] : ids,
    );
    if (aliases === undefined || ids.length === 0) continue;
    const rows = await sql.query<{ wake: Wake }>(
      `WITH taken AS (DELETE FROM bot_early_wakes WHERE wake ->> 'kind' = $2 AND target = ANY(ARRAY(
           SELECT unnest(${aliases}) FROM ${table} s WHERE id = ANY(ARRAY(SELECT unnest($1::bigint[])))))
         RETURNING id, wake)
       SELECT wake FROM taken ORDER BY id`,
      [ids, name],
    );
    taken.push(...rows.map(({ wake }) => wake));
  }
  return taken;
}

async function postpone(sql: Sql, { ids: given, ...wake }: Wake, ids: string[]): Promise<void> {
  const { event, reasons, except, only } = wake;
  const sameAs = [targetOf(wake), given, reasons, except, only, event?.event, event?.action];
  await sql.query(
    `INSERT INTO bot_large_wakes (digest, wake, ids) VALUES ($1, $2, $3)
     ON CONFLICT (digest) WHERE done = 0 DO UPDATE SET wake = excluded.wake, ids = excluded.ids`,
    [hash('sha256', JSON.stringify(sameAs)), JSON.stringify(wake), ids],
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
      parts.map(({ wake, ids }) => ({ ...wake, ids, isSweep: true })),
    );
  });
  return true;
}
