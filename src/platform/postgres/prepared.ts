import { hash } from 'node:crypto';
import pg from 'pg';
import { errorCode } from '../errors.js';
import { runQuery, submitQuery, type Target } from './timeout.js';

/** No such statement, and a duplicate one. Both come before anything is executed. */
const POOLER_STATES = ['26000', '42P05'];
/** Pools whose sessions do not keep prepared statements, as happens behind a transaction pooler. */
const unsupported = new WeakSet<pg.Pool>();

/** Runs a statement that each connection prepares once, where the server allows that. */
export async function runPrepared(target: Target, text: string, values: unknown[] = []) {
  // A transaction could not try again, so it prepares nothing.
  if ('pool' in target && !unsupported.has(target.pool)) {
    try {
      const name = `hookwarden_${hash('sha1', text)}`;
      return await submitQuery(target, new pg.Query({ name, text, values }));
    } catch (error) {
      if (!POOLER_STATES.includes(errorCode(error) ?? '')) throw error;
      unsupported.add(target.pool);
    }
  }
  return runQuery(target, text, values);
}
