import { classifyError, type Failure } from '../../platform/errors.js';
import { sqlState, type Database, type Sql } from '../../platform/postgres/database.js';
import { MAX_PREPARED_ROWS } from '../../platform/postgres/prepared.js';
import { BodyOverwritten, type Bodies } from '../deliveries/recent-bodies.js';
import { finishTaken, takePending } from '../deliveries/store/pending.js';
import type { Reading } from '../state/snapshots/read-delivery.js';
import { writeSnapshots, type WriteOptions } from '../state/write.js';
import { loadHooks, type ApplyHook, type BoundHook } from './hook.js';

export interface ApplyOptions extends WriteOptions {
  hooks?: readonly BoundHook[];
  maxBodyValues?: number;
  maxUnfinishedAttempts?: number;
}

// A batch and its outcome are plain data, since they may cross to another thread and back.

export interface Batch {
  ids: string[];
  bodies?: Bodies;
  lockWaitMs: number;
  statementTimeoutMs?: number;
  options: ApplyOptions;
}

export type BatchOutcome =
  | { kind: 'committed'; finished: number; dead: { id: string; reason: string }[] }
  /** It took more memory than there is, or a longer string or list than there can be. */
  | { kind: 'exhausted' }
  | { kind: 'failed'; sqlState: string | undefined; failure: Failure };

const DEADLOCK = '40P01';
const MAX_DEADLOCK_TRIES = 5;

/** The batch is read at once, but written only when the `previous` one has settled. */
export async function applyBatch(
  db: Database,
  batch: Batch,
  previous?: Promise<unknown>,
): Promise<BatchOutcome> {
  for (let tries = 1; ; tries++) {
    try {
      return await commit(db, batch, previous);
    } catch (error) {
      if (error instanceof BodyOverwritten)
        return applyBatch(db, { ...batch, bodies: undefined }, previous);
      if (sqlState(error) === DEADLOCK && tries < MAX_DEADLOCK_TRIES) continue;
      if (error instanceof RangeError) return { kind: 'exhausted' };
      return { kind: 'failed', sqlState: sqlState(error), failure: classifyError(error) };
    }
  }
}

/** Deliveries leave `pending` in the transaction that writes their rows, so each counts once. */
async function commit(
  db: Database,
  { ids, bodies, lockWaitMs, statementTimeoutMs, options }: Batch,
  previous: Promise<unknown> | undefined,
): Promise<BatchOutcome> {
  const hooks = await loadHooks(options.hooks);
  return db.transaction(
    async (sql) => {
      const readings = await takePending(
        sql,
        ids,
        {
          maxValues: options.maxBodyValues,
          readers: hooks,
        },
        bodies,
      );
      await previous;
      await writeAndFinish(sql, readings, hooks, options);
      const dead = readings.flatMap((read) =>
        read.state === 'dead' ? [{ id: read.id, reason: read.reason }] : [],
      );
      return { kind: 'committed', finished: readings.length, dead };
    },
    { lockWaitMs, statementTimeoutMs, prepare: ids.length <= MAX_PREPARED_ROWS },
  );
}

export async function writeAndFinish(
  sql: Sql,
  deliveries: Reading[],
  hooks: ApplyHook[],
  options: WriteOptions,
): Promise<void> {
  const applied = deliveries.filter((read) => read.state === 'applied');
  const before: unknown[] = [];
  for (const hook of hooks) before.push(await hook.beforeWrite?.(sql, deliveries));
  const changes = await writeSnapshots(
    sql,
    applied.map(({ snapshots }) => snapshots),
    options,
  );
  await finishTaken(sql, deliveries);
  for (const [index, hook] of hooks.entries()) {
    const parts = applied.map((read) => read.parts[index]);
    await hook.afterWrite(sql, { deliveries, parts, before: before[index], changes });
  }
}
