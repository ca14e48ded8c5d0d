import { featuresOf } from '../../core/feature.js';
import { countSucceededRuns, deleteSucceededRuns } from '../../core/state/tables/deleted-runs.js';
import type { Database } from '../../platform/postgres/database.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import type { CleanupSettings } from './settings.js';
import { countExpired, deleteExpired } from './store.js';

type Deleter = { count(): Promise<number>; deleteBatch(limit: number): Promise<number> };

export async function deleteOldRows(
  step: StepContext,
  { db, config }: Services,
  settings: CleanupSettings,
) {
  const all = featuresOf(config).flatMap(({ expiring = {} }) => Object.entries(expiring));
  const deleters = all.map(([kind, rows]): [string, Deleter] => {
    const before = new Date(Date.now() - rows.keptMs(settings));
    return [
      kind,
      {
        count: () => countExpired(db, rows, before),
        deleteBatch: (limit) => deleteExpired(db, rows, before, limit),
      },
    ];
  });
  const { deliveries = 0, ...others } = await deleteRoundRobin(
    step,
    db,
    settings,
    new Map(deleters),
  );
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
  const { succeededRuns = 0 } = await deleteRoundRobin(
    step,
    db,
    settings,
    new Map([['succeededRuns', deleter]]),
  );
  return succeededRuns;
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
