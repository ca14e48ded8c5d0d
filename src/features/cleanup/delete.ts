import { countSucceededRuns, deleteSucceededRuns } from '../../core/state/tables/deleted-runs.js';
import type { Database } from '../../platform/postgres/database.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { StepContext } from '../../runtime/step.js';
import type { CleanupSettings } from './settings.js';
import { countExpired, deleteExpired, type Expiring } from './store.js';

type Deleter = { count(): Promise<number>; deleteBatch(limit: number): Promise<number> };

export async function deleteOldRows(step: StepContext, db: Database, settings: CleanupSettings) {
  const { retention, runRetention, finishedRetention } = settings;
  const keptFor: Record<Expiring, number> = {
    deliveries: retention,
    missedDeliveries: retention,
    issueEvents: retention,
    workerRuns: runRetention,
    // A delivery can come as late as GitHub's log reaches, and be replayed for as long as it is kept.
    deletedRuns: 2 * retention,
    reruns: finishedRetention,
    finishedRuns: finishedRetention,
    finishedJobs: finishedRetention,
  };
  const deleters = (Object.keys(keptFor) as Expiring[]).map((kind): [string, Deleter] => {
    const before = new Date(Date.now() - keptFor[kind]);
    return [
      kind,
      {
        count: () => countExpired(db, kind, before),
        deleteBatch: (limit) => deleteExpired(db, kind, before, limit),
      },
    ];
  });
  const { deliveries = 0, ...others } = await deleteInTurns(step, db, settings, new Map(deleters));
  return { deliveries, others: Object.values(others).reduce((sum, rows) => sum + rows, 0) };
}

export async function deleteRunsThatSucceeded(
  step: StepContext,
  db: Database,
  settings: CleanupSettings,
): Promise<number> {
  const deleter: Deleter = {
    count: () => countSucceededRuns(db),
    deleteBatch: (limit) => deleteSucceededRuns(db, limit),
  };
  const { succeededRuns = 0 } = await deleteInTurns(
    step,
    db,
    settings,
    new Map([['succeededRuns', deleter]]),
  );
  return succeededRuns;
}

/** A batch of each kind in turn, so that a long backlog of one leaves time for the others. */
async function deleteInTurns(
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
