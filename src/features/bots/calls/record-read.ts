import type { ReadName } from '../../../contracts/reads.js';
import { describeError } from '../../../platform/errors.js';
import { Problem } from '../../../platform/http/problem.js';
import type { Database } from '../../../platform/postgres/database.js';
import { logEntry, type Held } from '../queue/store/claims.js';

/** Adds what a read gives, or why it fails, to the record of the call. */
export async function recordRead<Value>(
  db: Database,
  held: Held,
  read: { name: ReadName | 'refresh'; input: object },
  reading: Promise<Value>,
): Promise<Value> {
  const value = await reading.catch(async (error: unknown) => {
    // As its bot is told.
    const failure =
      error instanceof Problem
        ? { status: error.statusCode, message: error.message }
        : { status: 503, message: describeError(error) };
    await logEntry(db, held, { type: 'read', ...read, error: failure });
    throw error;
  });
  await logEntry(db, held, { type: 'read', ...read, value });
  return value;
}
