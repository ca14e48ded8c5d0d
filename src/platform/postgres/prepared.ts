import { hash } from 'node:crypto';
import type pg from 'pg';

// Planning takes half the time of a short statement, so those on a delivery's path are prepared.

/**
 * Their one plan must suit any size that a table may grow to. They find their rows by key, so an
 * index is always right, although a young table makes a scan look cheaper.
 */
export const PREPARED_SETTINGS = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
};

/** A join over more rows than this is worth a plan of its own. */
export const MAX_PREPARED_ROWS = 16;

/** No such statement, a duplicate one, and one whose columns a migration has changed. */
const LOST_STATES = ['26000', '42P05', '0A000'];
/** Pools whose sessions do not keep prepared statements, as happens behind a transaction pooler. */
const unsupported = new WeakSet<pg.Pool>();

export const statementName = (text: string) => `hookwarden_${hash('sha1', text)}`;

/** Runs one whole transaction with prepared statements where the server allows that, and else without. */
export async function withPrepared<T>(
  pool: pg.Pool,
  stateOf: (error: unknown) => string | undefined,
  run: (prepare: boolean) => Promise<T>,
): Promise<T> {
  if (!unsupported.has(pool)) {
    try {
      return await run(true);
    } catch (error) {
      if (!LOST_STATES.includes(stateOf(error) ?? '')) throw error;
      unsupported.add(pool);
    }
  }
  return run(false);
}
