import pMap from 'p-map';
import { SECOND } from '../../platform/duration.js';
import { ClassedError } from '../../platform/errors.js';
import type { Logger } from '../../platform/log.js';
import type { Database, Transaction } from '../../platform/postgres/database.js';
import { counted } from '../../platform/text/counted.js';
import { findRecentBodies } from '../deliveries/recent-bodies.js';
import {
  beginAttempts,
  endAttempts,
  findOldestPending,
  findPending,
  postpone,
  takePending,
  takeUnread,
  type PendingDelivery,
} from '../deliveries/store/pending.js';
import type { Reading } from '../state/snapshots/read-delivery.js';
import { applyBatch, writeAndFinish, type ApplyOptions, type BatchOutcome } from './apply-batch.js';
import { loadHooks } from './hook.js';
import { MAX_UNFINISHED_ATTEMPTS } from './settings.js';
import { BATCHES_AT_ONCE, type BatchThread } from './thread.js';

interface Context {
  db: Database;
  log: Logger;
  options: ApplyOptions;
  thread: BatchThread | undefined;
  /** Set while batches share the thread, when running out of memory may be another's doing. */
  retryAlone?: PendingDelivery[][];
  /** Set for the halves of a batch that timed out. */
  statementTimeoutMs?: number;
}

const MAX_BATCH_COUNT = 500;
const MAX_BATCH_BYTES = 8 * 1024 * 1024;
/** Less than this is parsed in a few milliseconds, which is not worth a thread's memory. */
const THREAD_FROM_BYTES = 512 * 1024;
/** A smaller body cannot be what kills a process, so its attempts are not worth a commit each. */
const COUNTED_FROM_BYTES = 256 * 1024;

// Longer than another worker's batch takes, and than the 1 s after which PostgreSQL finds deadlocks.
const LOCK_WAIT_MS = 1.5 * SECOND;
// Once a lock is known to be held for long, waiting for it again only delays the rest.
const BRIEF_LOCK_WAIT_MS = 20;
// Each halving would otherwise take as long as the timeout that caused it.
const BRIEF_STATEMENT_MS = SECOND;
const POSTPONE_MS = 5 * SECOND;

const LOCK_TIMEOUT = '55P03';
const STATEMENT_TIMEOUT = '57014';
// A bad value, a broken constraint, a size limit, and an exception from someone's trigger.
const DATA_ERROR = /^(22|23|54|P0)/;

const TOO_COSTLY_FIX =
  'Check what sent it, or give the worker more memory and run `hookwarden deliveries replay`.';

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
  return settleAll({ db, log, options, thread }, await findPending(db, ids));
}

/** Applies one batch of the oldest pending deliveries, for those that no message brought. */
export async function sweepDeliveries(
  db: Database,
  log: Logger,
  options: ApplyOptions = {},
  thread?: BatchThread,
): Promise<number> {
  const [batch = []] = batches(await findOldestPending(db, MAX_BATCH_COUNT));
  return settleAll({ db, log, options, thread }, batch);
}

/** Those that may have killed a thread or a process go last, with nothing else under way. */
async function settleAll(context: Context, pending: PendingDelivery[]): Promise<number> {
  const fresh = pending.filter(({ unfinishedAttempts }) => unfinishedAttempts === 0);
  const bytes = fresh.reduce((sum, delivery) => sum + delivery.bytes, 0);
  const thread = bytes >= THREAD_FROM_BYTES ? context.thread : undefined;
  const retryAlone: PendingDelivery[][] = [];
  const counts = await pMap(
    batches(fresh),
    (batch) => settle({ ...context, thread, retryAlone }, batch, lockWaitMsFor(batch)),
    { concurrency: thread ? BATCHES_AT_ONCE : 1 },
  );
  for (const batch of retryAlone) counts.push(await settle(context, batch, lockWaitMsFor(batch)));
  for (const delivery of pending)
    if (delivery.unfinishedAttempts > 0) counts.push(await settleUnfinished(context, delivery));
  return counts.reduce((sum, count) => sum + count, 0);
}

function settleUnfinished(context: Context, delivery: PendingDelivery): Promise<number> {
  const { maxUnfinishedAttempts = MAX_UNFINISHED_ATTEMPTS } = context.options;
  const { id, unfinishedAttempts } = delivery;
  if (unfinishedAttempts < maxUnfinishedAttempts) return settle(context, [delivery], LOCK_WAIT_MS);
  const reason =
    `The worker died or timed out on ${counted(unfinishedAttempts, 'attempt')} to apply the delivery. ` +
    TOO_COSTLY_FIX;
  return markDead(context, id, reason, (sql) => takeUnread(sql, [id], reason));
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

/** Runs a batch once. An attempt at a large body stays counted if it crashes or times out. */
async function attempt(
  { db, options, thread, statementTimeoutMs }: Context,
  batch: PendingDelivery[],
  lockWaitMs: number,
): Promise<BatchOutcome> {
  const large = batch.filter(({ bytes }) => bytes >= COUNTED_FROM_BYTES).map(({ id }) => id);
  const begun = await beginAttempts(db, large, POSTPONE_MS);
  const ids = batch.map(({ id }) => id).filter((id) => begun.includes(id) || !large.includes(id));
  const work = { ids, bodies: findRecentBodies(batch), lockWaitMs, statementTimeoutMs, options };
  let outcome: BatchOutcome | undefined;
  try {
    return (outcome = await (thread ? thread(work) : applyBatch(db, work)));
  } finally {
    const allFinished = outcome?.kind === 'committed' && outcome.finished === ids.length;
    const timedOut = outcome?.kind === 'failed' && outcome.sqlState === STATEMENT_TIMEOUT;
    if (!allFinished && !timedOut) await endAttempts(db, begun);
  }
}

/** Applies a batch. If one delivery can be the cause of a failure, halves the batch to find it. */
async function settle(
  context: Context,
  batch: PendingDelivery[],
  lockWaitMs: number,
): Promise<number> {
  const { db, log, options, retryAlone } = context;
  const outcome = await attempt(context, batch, lockWaitMs);
  if (outcome.kind === 'committed') {
    for (const { id, reason } of outcome.dead) logDead(log, id, reason);
    return outcome.finished;
  }
  if (outcome.kind === 'exhausted' && retryAlone) {
    retryAlone.push(batch);
    return 0;
  }
  const state = (outcome.kind === 'failed' && outcome.sqlState) || '';
  // PostgreSQL has answered to say so, which makes a timeout no outage.
  const timedOut = state === STATEMENT_TIMEOUT;
  if (outcome.kind === 'failed' && state !== LOCK_TIMEOUT && !timedOut && !DATA_ERROR.test(state))
    throw new ClassedError(outcome.failure.errorClass, outcome.failure.message);

  const only = batch.length === 1 ? batch[0] : undefined;
  if (only === undefined) {
    const middle = Math.ceil(batch.length / 2);
    const waitMs = state === LOCK_TIMEOUT ? BRIEF_LOCK_WAIT_MS : lockWaitMs;
    const halves = timedOut ? { ...context, statementTimeoutMs: BRIEF_STATEMENT_MS } : context;
    const finished = await settle(halves, batch.slice(0, middle), waitMs);
    return finished + (await settle(halves, batch.slice(middle), waitMs));
  }
  const { id } = only;
  if (outcome.kind === 'exhausted') {
    const reason = `Applying the delivery took more memory than the worker has. ${TOO_COSTLY_FIX}`;
    return markDead(context, id, reason, (sql) => takeUnread(sql, [id], reason));
  }
  if (timedOut) {
    // A large one was counted before it began. From now on either is tried last and alone.
    if (only.bytes < COUNTED_FROM_BYTES) await beginAttempts(db, [id], POSTPONE_MS);
    log.warn({ delivery_id: id }, 'applying a delivery timed out, so it is postponed');
    return 0;
  }
  if (state === LOCK_TIMEOUT) {
    await postpone(db, id, POSTPONE_MS);
    log[only.postponed ? 'debug' : 'warn'](
      { delivery_id: id },
      'a delivery is postponed until another transaction unlocks a row that it changes',
    );
    return 0;
  }
  // PostgreSQL's own message may quote the payload.
  const reason =
    `PostgreSQL refused the delivery with SQLSTATE ${state}; its log has the details. ` +
    `Remove the cause, then run \`hookwarden deliveries replay\`.`;
  return markDead(context, id, reason, (sql) =>
    takePending(sql, [id], { maxValues: options.maxBodyValues }),
  );
}

/** Returns 1, or 0 if another worker has the delivery by now. */
async function markDead(
  { db, log, options }: Context,
  id: string,
  reason: string,
  take: (sql: Transaction) => Promise<Reading[]>,
): Promise<number> {
  const count = await db.transaction(async (sql) => {
    const readings = (await take(sql)).map((taken): Reading => ({
      ...taken,
      state: 'dead',
      reason,
    }));
    await writeAndFinish(sql, readings, await loadHooks(options.hooks), options);
    return readings.length;
  });
  if (count > 0) logDead(log, id, reason);
  return count;
}

function logDead(log: Logger, id: string, reason: string): void {
  log.warn({ delivery_id: id, reason }, 'a delivery cannot be applied and is marked dead');
}
