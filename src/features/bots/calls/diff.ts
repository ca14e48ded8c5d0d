import type { Disagreement } from '../../../contracts/calls.js';
import { describeDifferences, effectsOf, type Effects } from '../../../contracts/differences.js';
import { UsageError } from '../../../platform/errors.js';
import type { PageRequest } from '../../../platform/paging.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { noSuchBot } from '../registry/bots.js';
import { findBot } from '../registry/store/bots.js';
import { openCalls } from './calls.js';
import { findCalls, selectLastCalls } from './store/calls.js';

/** Compares the last calls of two bots, for one page of subjects. */
export async function diffBots(sql: Sql, first: string, second: string, page: PageRequest) {
  if (first === second) throw new UsageError('Name two different bots.');
  for (const name of [first, second]) if (!(await findBot(sql, name))) noSuchBot(name);
  const { items, nextCursor } = await selectLastCalls(sql, first, second, page);
  const pairs = items.flatMap(({ first, second }) =>
    first === null || second === null ? [] : [[first, second]],
  );
  const opened = await openCalls(sql, await findCalls(sql, pairs.flat()), true);
  const byId = new Map(opened.map((it) => [it.call.id, it]));
  const found = pairs.flatMap((calls): Disagreement[] => {
    const [one, other] = calls.map((id) => byId.get(id));
    if (!one || !other) return [];
    // A step runs once, so the other bot may have run it in an earlier call.
    const effects = (own: typeof one, { earlier }: typeof one): Effects => {
      const { steps, ...rest } = effectsOf(own);
      return {
        ...rest,
        error: own.call.error,
        steps: steps.filter((key) => !earlier.some((step) => step.key === key)),
      };
    };
    const changes = describeDifferences(effects(one, other), effects(other, one));
    return changes.length > 0 ? [{ subject: one.call.subject, calls, changes }] : [];
  });
  return { compared: pairs.length, items: found, nextCursor };
}
