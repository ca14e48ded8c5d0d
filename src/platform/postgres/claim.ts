import { fromNow } from './time.js';

/** A table as a queue. Every part is SQL, written in the store. */
export interface ClaimQuery {
  table: string;
  /** The columns of the primary key, if that is not `id`. */
  key?: string;
  /** Which rows may be claimed. It must leave out those whose lease still runs. */
  due: string;
  orderBy: string;
  limit: string;
  lease: { column: string; ms: string };
  /** What else a claim changes. A token or a count of attempts tells its holder from the next. */
  set: string;
  returning: string;
}

/**
 * The statement that leases the first due rows, and returns them in no order. Callers never wait for
 * each other or get the same row, and the rows of one that crashes are due again at the lease's end.
 */
export function claimStatement(query: ClaimQuery): string {
  const { table, key = 'id', due, orderBy, limit, lease, set, returning } = query;
  // Were the planner free to run the subquery again, it would lock more rows than the limit.
  return `WITH due AS MATERIALIZED (
      SELECT ${key} FROM ${table} WHERE ${due} ORDER BY ${orderBy} LIMIT ${limit} FOR UPDATE SKIP LOCKED)
    UPDATE ${table} SET ${lease.column} = ${fromNow(lease.ms)}, ${set}
    WHERE (${key}) IN (SELECT * FROM due) RETURNING ${returning}`;
}

/**
 * The condition that an UPDATE or a DELETE takes for the matching rows that nobody else has locked.
 * The others are left for the next time, so two such statements never deadlock.
 */
export function unlockedRows(table: string, key: string, where: string, limit = 'ALL'): string {
  return `${key} = ANY(ARRAY(
    SELECT ${key} FROM ${table} WHERE ${where} LIMIT ${limit} FOR UPDATE SKIP LOCKED))`;
}

/** The options for such a statement, where it runs often. */
export const FIRST_IN_LINE = { prepare: true, byIndexOrder: true };
