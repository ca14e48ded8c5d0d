import { createLogger } from '../../platform/log.js';
import { openDatabase, type Database } from '../../platform/postgres/database.js';
import { applyBatch, type Batch, type BatchOutcome } from './apply-batch.js';

let db: Database | undefined;
let last: Promise<BatchOutcome> | undefined;

/** What the thread of `thread.ts` runs. It has a heap of its own, so keep its imports few. */
export default function (task: {
  databaseUrl: string;
  atOnce: number;
  batch: Batch;
}): Promise<BatchOutcome> {
  db ??= openDatabase(task.databaseUrl, createLogger('silent'), { connections: task.atOnce });
  return (last = applyBatch(db, task.batch, last));
}
