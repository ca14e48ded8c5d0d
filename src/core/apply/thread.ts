import { Tinypool } from 'tinypool';
import { MINUTE } from '../../platform/duration.js';
import { errorCode } from '../../platform/errors.js';
import { packagePath } from '../../platform/package.js';
import type { Batch, BatchOutcome } from './apply-batch.js';

export type BatchThread = (batch: Batch) => Promise<BatchOutcome>;

/** One is parsed while PostgreSQL writes the one before it. They commit in order. */
export const BATCHES_AT_ONCE = 2;

const ENTRY = packagePath('dist/core/apply/thread-entry.js');

/**
 * Applies batches on a second thread, so that answers and heartbeats do not wait behind their
 * parsing. The thread starts with its first batch, and ends when it has had none for a while.
 */
export function createBatchThread(databaseUrl: string): BatchThread {
  let pool: Tinypool | undefined;
  return async (batch) => {
    pool ??= new Tinypool({
      filename: ENTRY,
      minThreads: 0,
      maxThreads: 1,
      concurrentTasksPerWorker: BATCHES_AT_ONCE,
      idleTimeout: MINUTE,
      // With them an idle thread blocks, and would not notice that its connection has closed.
      useAtomics: false,
      // Half of the default, which measured no faster.
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    })
      // A thread that dies fails its batches, and is replaced. Unheard, an idle one would end the process.
      .on('error', () => undefined);
    try {
      return (await pool.run({ databaseUrl, atOnce: BATCHES_AT_ONCE, batch })) as BatchOutcome;
    } catch (error) {
      if (errorCode(error) === 'ERR_WORKER_OUT_OF_MEMORY') return { kind: 'exhausted' };
      throw error;
    }
  };
}
