import { hasLateEvents, hasLostEvents } from '../../../core/state/tables/missed-events.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { databaseNow } from '../../../platform/postgres/now.js';
import { digestOf } from '../queue/rules/given.js';
import type { Asking, SubjectKind, SubjectState, Whole } from './kind.js';
import { noteAsked } from './look-ups/store.js';
import { findSubject, type Subject } from './subject.js';

export interface KindDefinition<Row, State> extends Omit<
  SubjectKind<State & Whole>,
  'createReader' | 'refresh' | 'hasGap'
> {
  /** SQL for the row `s`: up to when its events say all. */
  knownAt: string;
  /** SQL for a gap of its own kind, given SQL for when GitHub was last asked. */
  ownGap?: (askedAt: string) => string;
  /** The SELECT list for the row `s`, and what to make of it. */
  columns: string;
  read(row: Row): { state: State; decisive: unknown; headSha?: string | null };
  /** Asks GitHub. What it returns stores the answer. */
  fetch(asking: Asking, subject: Subject): Promise<(sql: Sql, askedAt: Date) => Promise<unknown>>;
}

/** A kind whose state is read by one statement, and whose gaps are kept in `bot_look_ups`. */
export function defineKind<Row, State>(
  definition: KindDefinition<Row, State>,
): SubjectKind<State & Whole> {
  const { name, table, columns, knownAt, ownGap } = definition;
  const askedAt = `coalesce((SELECT asked_at FROM bot_look_ups WHERE subject_id = s.id AND kind = '${name}'), '-infinity')`;
  const since = `greatest(${askedAt}, ${knownAt})`;
  const hasGap = `(${hasLostEvents('s.repository_id', since)} OR ${ownGap?.(askedAt) ?? 'false'}) IS TRUE`;

  async function read(sql: Sql, ids: string[]) {
    const rows = await sql.query<
      Row & { gaps: { id: string; isLasting: boolean; isPassing: boolean } }
    >(
      `SELECT ${columns}, json_build_object('id', s.id::text, 'isLasting', ${hasGap}, 'isPassing', ${hasLateEvents('s.repository_id', since)}) AS gaps
       FROM unnest($1::bigint[]) AS asked (asked_id), LATERAL (SELECT * FROM ${table} s WHERE id = asked_id LIMIT 1) s`,
      [ids],
      { prepare: true },
    );
    return new Map(
      rows.map(
        ({ gaps: { id, isLasting, isPassing }, ...row }): [string, SubjectState<State & Whole>] => {
          const { state, decisive, headSha = null } = definition.read(row as Row);
          const complete = !isLasting && !isPassing;
          return [
            id,
            {
              state: { ...state, complete },
              decisive,
              essence: () => decisive,
              headSha,
              hasPassingGap: isPassing,
              needsLookUp: isLasting,
            },
          ];
        },
      ),
    );
  }

  return {
    ...definition,
    hasGap,
    createReader:
      ({ db }) =>
      (ids) =>
        read(db, ids),
    async refresh({ db }, asking) {
      const { id, askedBy: except } = asking;
      const key = { kind: name, id };
      const [subject, askedAt] = await Promise.all([
        findSubject(db, definition, key),
        databaseNow(db),
      ]);
      if (!subject) return undefined;
      const store = await definition.fetch(asking, subject);
      return db.transaction(async (sql) => {
        const before = (await read(sql, [id])).get(id);
        await store(sql, askedAt);
        await noteAsked(sql, key, askedAt);
        const after = (await read(sql, [id])).get(id);
        const ifSawGap = digestOf(before?.decisive) === digestOf(after?.decisive);
        await asking.wake(sql, { kind: name, ids: [id], except, ifSawGap });
        return after;
      });
    },
  };
}
