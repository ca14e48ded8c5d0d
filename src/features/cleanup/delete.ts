import { featuresOf } from '../../core/feature.js';
import type { Expiring } from '../../core/retention.js';
import { countSucceededRuns, deleteSucceededRuns } from '../../core/state/tables/deleted-runs.js';
import { unlockedRows } from '../../platform/postgres/claim.js';
import { countRows } from '../../platform/postgres/count.js';
import type { Database, Sql } from '../../platform/postgres/database.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import type { CleanupSettings } from './settings.js';

type Deleter = { count(): Promise<number>; deleteBatch(limit: number): Promise<number> };

export async function deleteOldRows(
  step: StepContext,
  { db, config }: Services,
  settings: CleanupSettings,
) {
  const all = featuresOf(config).flatMap(({ expiring = {} }) => Object.entries(expiring));
  const deleters = new Map<string, Deleter>();
  for (const [kind, rows] of all) {
    const before = new Date(Date.now() - rows.keptMs(settings));
    deleters.set(kind, {
      count: () => countRows(db, `${rows.table} WHERE ${rows.where}`, [before]),
      deleteBatch: (limit) => deleteExpired(db, rows, before, limit),
    });
  }
  const { deliveries = 0, ...others } = await deleteRoundRobin(step, db, settings, deleters);
  return { deliveries, others: Object.values(others).reduce((sum, rows) => sum + rows, 0) };
}

export async function deleteRunsThatSucceeded(
  step: StepContext,
  { db, config }: Services,
  settings: CleanupSettings,
): Promise<number> {
  const kept = featuresOf(config).flatMap(({ keepsRun }) => keepsRun ?? []);
  const deleter: Deleter = {
    count: () => countSucceededRuns(db, kept),
    deleteBatch: (limit) => deleteSucceededRuns(db, limit, kept),
  };
  const deleters = new Map([['succeededRuns', deleter]]);
  return (await deleteRoundRobin(step, db, settings, deleters)).succeededRuns ?? 0;
}

/** A batch of each kind in turn, so that a long backlog of one leaves time for the others. */
async function deleteRoundRobin(
  step: StepContext,
  db: Database,
  { batchSize, timeBudget }: CleanupSettings,
  deleters: Map<string, Deleter>,
): Promise<Record<string, number>> {
  const deleted = (step.savedProgress ?? {}) as Record<string, number>;
  if (step.run.dryRun) {
    for (const [kind, deleter] of deleters) deleted[kind] = await deleter.count();
    const verdicts = Object.entries(deleted).filter(([, rows]) => rows > 0);
    await recordVerdicts(
      db,
      step.run,
      verdicts.map(([subject, rows]) => ({ subject, verdict: 'delete', detail: `${rows} rows` })),
    );
    return deleted;
  }

  const untilMs = Date.now() + timeBudget;
  while (deleters.size > 0 && Date.now() < untilMs) {
    for (const [kind, deleter] of deleters) {
      step.signal.throwIfAborted();
      const rows = await deleter.deleteBatch(batchSize);
      deleted[kind] = (deleted[kind] ?? 0) + rows;
      step.saveProgress(deleted);
      if (rows < batchSize) deleters.delete(kind);
    }
  }
  return deleted;
}

/** One small batch, so that no lock is held for long. Returns how many rows went. */
export async function deleteExpired(
  sql: Sql,
  { table, where }: Expiring,
  before: Date,
  limit: number,
): Promise<number> {
  const rows = await sql.query(
    `DELETE FROM ${table} WHERE ${unlockedRows(table, 'ctid', where, '$2')} RETURNING 1`,
    [before, limit],
  );
  return rows.length;
}
