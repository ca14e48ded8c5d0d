import { classifyError, type Failure } from '../../platform/errors.js';
import { sqlState, type Database } from '../../platform/postgres/database.js';
import { finishTaken, takePending } from '../deliveries/store/pending.js';
import type { Destination } from '../outbox/rules/destination.js';
import { limitLockWaits, writeSnapshots, type WriteOptions } from '../state/write.js';

export interface ApplyOptions extends WriteOptions {
  destinations?: readonly Destination[];
  maxBodyValues?: number;
  maxUnfinishedAttempts?: number;
}

// A batch and its outcome are plain data, since they may cross to another thread and back.

export interface Batch {
  ids: string[];
  lockWaitMs: number;
  options: ApplyOptions;
}

export type BatchOutcome =
  | { kind: 'committed'; finished: number; dead: { id: string; reason: string }[] }
  /** It took more memory than there is, or a longer string or list than there can be. */
  | { kind: 'exhausted' }
  | { kind: 'failed'; sqlState: string | undefined; failure: Failure };

const DEADLOCK = '40P01';
const MAX_DEADLOCK_TRIES = 5;

/** With `turn`, the batch is read at once, but written only when that has settled. */
export async function applyBatch(
  db: Database,
  batch: Batch,
  turn?: Promise<unknown>,
): Promise<BatchOutcome> {
  for (let tries = 1; ; tries++) {
    try {
      return await commit(db, batch, turn);
    } catch (error) {
      if (sqlState(error) === DEADLOCK && tries < MAX_DEADLOCK_TRIES) continue;
      if (error instanceof RangeError) return { kind: 'exhausted' };
      return { kind: 'failed', sqlState: sqlState(error), failure: classifyError(error) };
    }
  }
}

/** Deliveries leave `pending` in the transaction that writes their rows, so each counts once. */
function commit(
  db: Database,
  { ids, lockWaitMs, options }: Batch,
  turn: Promise<unknown> | undefined,
): Promise<BatchOutcome> {
  return db.transaction(async (sql) => {
    await limitLockWaits(sql, lockWaitMs);
    const readings = await takePending(sql, ids, options.maxBodyValues);
    await turn;
    const events = readings.flatMap((read) => (read.state === 'applied' ? [read.snapshots] : []));
    await writeSnapshots(sql, events, options);
    await finishTaken(sql, readings, options.destinations ?? []);
    const dead = readings.flatMap((read) =>
      read.state === 'dead' ? [{ id: read.id, reason: read.reason }] : [],
    );
    return { kind: 'committed', finished: readings.length, dead };
  });
}
