import pMap from 'p-map';
import type { Logger } from '../../clients/log.js';
import type { Database } from '../../clients/postgres.js';
import { SECOND } from '../../rules/duration.js';
import { ClassedError } from '../../rules/errors.js';
import type { Reading } from '../../rules/snapshots/read-delivery.js';
import {
  findOldestPending,
  findPending,
  finishTaken,
  postpone,
  takePending,
  type PendingDelivery,
} from '../../store/pending-deliveries.js';
import { applyBatch, type ApplyOptions } from './apply-batch.js';
import { BATCHES_AT_ONCE, type BatchThread } from './thread.js';

interface Context {
  db: Database;
  log: Logger;
  options: ApplyOptions;
  thread: BatchThread | undefined;
}

const MAX_BATCH_COUNT = 500;
const MAX_BATCH_BYTES = 8 * 1024 * 1024;
/** Less than this is parsed in a few milliseconds, which is not worth a thread's memory. */
const THREAD_FROM_BYTES = 512 * 1024;

// Longer than another worker's batch takes, and than the 1 s after which PostgreSQL finds deadlocks.
const LOCK_WAIT_MS = 1.5 * SECOND;
// Once a lock is known to be held for long, waiting for it again only delays the rest.
const BRIEF_LOCK_WAIT_MS = 20;
const POSTPONE_MS = 5 * SECOND;

const LOCK_TIMEOUT = '55P03';
// A bad value, a broken constraint, a size limit, and an exception from someone's trigger.
const DATA_ERROR = /^(22|23|54|P0)/;

/**
 * Applies those of the deliveries that are pending and that no other worker has, and returns how
 * many became `applied` or `dead`. An outage throws, and leaves the rest pending.
 */
export async function applyDeliveries(
  db: Database,
  log: Logger,
  ids: string[],
  options: ApplyOptions = {},
  thread?: BatchThread,
): Promise<number> {
  return settleAll({ db, log, options, thread }, [...batches(await findPending(db, ids))]);
}

/** Applies one batch of the oldest pending deliveries, for those that no message brought. */
export async function sweepDeliveries(
  db: Database,
  log: Logger,
  options: ApplyOptions = {},
  thread?: BatchThread,
): Promise<number> {
  const [batch] = batches(await findOldestPending(db, MAX_BATCH_COUNT));
  return settleAll({ db, log, options, thread }, batch ? [batch] : []);
}

async function settleAll(context: Context, all: PendingDelivery[][]): Promise<number> {
  const bytes = all.flat().reduce((sum, delivery) => sum + delivery.bytes, 0);
  const thread = bytes >= THREAD_FROM_BYTES ? context.thread : undefined;
  const counts = await pMap(
    all,
    (batch) => settle({ ...context, thread }, batch, lockWaitMsFor(batch)),
    { concurrency: thread ? BATCHES_AT_ONCE : 1 },
  );
  return counts.reduce((sum, count) => sum + count, 0);
}

/** A delivery that is over the byte limit makes a batch of its own. */
function* batches(pending: PendingDelivery[]): Generator<PendingDelivery[], void> {
  let batch: PendingDelivery[] = [];
  let bytes = 0;
  for (const delivery of pending) {
    const full = batch.length === MAX_BATCH_COUNT || bytes + delivery.bytes > MAX_BATCH_BYTES;
    if (full && batch.length > 0) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(delivery);
    bytes += delivery.bytes;
  }
  if (batch.length > 0) yield batch;
}

function lockWaitMsFor(batch: PendingDelivery[]): number {
  return batch.some(({ postponed }) => postponed) ? BRIEF_LOCK_WAIT_MS : LOCK_WAIT_MS;
}

/** Applies a batch. If one delivery can be the cause of a failure, halves the batch to find it. */
async function settle(
  context: Context,
  batch: PendingDelivery[],
  lockWaitMs: number,
): Promise<number> {
  const { db, log, options, thread } = context;
  const work = { ids: batch.map(({ id }) => id), lockWaitMs, options };
  const outcome = await (thread ? thread(work) : applyBatch(db, work));
  if (outcome.kind === 'committed') {
    for (const { id, reason } of outcome.dead) logDead(log, id, reason);
    return outcome.finished;
  }
  const { sqlState: state = '', failure } = outcome;
  if (state !== LOCK_TIMEOUT && !DATA_ERROR.test(state))
    throw new ClassedError(failure.errorClass, failure.message);

  const only = batch.length === 1 ? batch[0] : undefined;
  if (only === undefined) {
    const middle = Math.ceil(batch.length / 2);
    const waitMs = state === LOCK_TIMEOUT ? BRIEF_LOCK_WAIT_MS : lockWaitMs;
    const finished = await settle(context, batch.slice(0, middle), waitMs);
    return finished + (await settle(context, batch.slice(middle), waitMs));
  }
  if (state === LOCK_TIMEOUT) {
    await postpone(db, only.id, POSTPONE_MS);
    log[only.postponed ? 'debug' : 'warn'](
      { delivery_id: only.id },
      'a delivery is postponed until another transaction unlocks a row that it changes',
    );
    return 0;
  }
  // PostgreSQL's own message may quote the payload.
  const reason =
    `PostgreSQL refused the delivery with SQLSTATE ${state}; its log has the details. ` +
    `Remove the cause, then run \`hookwarden deliveries replay\`.`;
  if (!(await markDead(context, only.id, reason))) return 0;
  logDead(log, only.id, reason);
  return 1;
}

/** False if another worker has the delivery by now. */
function markDead({ db, options }: Context, id: string, reason: string): Promise<boolean> {
  return db.transaction(async (sql) => {
    const readings = (await takePending(sql, [id])).map((taken): Reading => ({
      ...taken,
      state: 'dead',
      reason,
    }));
    await finishTaken(sql, readings, options.destinations ?? []);
    return readings.length > 0;
  });
}

function logDead(log: Logger, id: string, reason: string): void {
  log.warn({ delivery_id: id, reason }, 'a delivery cannot be applied and is marked dead');
}
