import { destinationsOf } from '../../../core/feature.js';
import type { RunReport } from '../../../runtime/runs/run.js';
import { recordRunStart } from '../../../runtime/runs/store.js';
import { recordVerdicts } from '../../../runtime/runs/verdicts.js';
import type { Services } from '../../../runtime/services.js';
import type { StepContext } from '../../../runtime/step.js';
import {
  previewIdleRetries,
  spendIdleRetries,
  withIdlePolicy,
  type IdlePolicy,
  type IdleRetry,
} from './store.js';

export async function retryIdle(
  { run, signal }: StepContext,
  { db, config }: Services,
  settings: IdlePolicy & { retriesPerCycle: number },
): Promise<RunReport> {
  // What the run spends is kept under its record, which a slow database may have left unwritten.
  await recordRunStart(db, run);
  const retries = await withIdlePolicy(db, settings, async (sql) => {
    const taken = run.dryRun
      ? await previewIdleRetries(sql, settings.retriesPerCycle)
      : await spendIdleRetries(sql, run.runId, settings.retriesPerCycle, destinationsOf(config));
    // A step that was given up on must not spend retries that no run record will show.
    signal.throwIfAborted();
    return taken;
  });
  const verdicts = retries.map((retry) => ({
    subject: nameOf(retry),
    verdict: 'retry',
    detail: `retry ${retry.idleRetryCount} of ${settings.maxRetries}, idle since ${retry.updatedAt}`,
  }));
  await recordVerdicts(db, run, verdicts);
  return reportOf(retries);
}

function reportOf([first, ...others]: IdleRetry[]): RunReport {
  if (first === undefined) return { event: 'nothing_due' };
  return {
    event: 'idle_retry',
    repository: first.repository,
    number: first.number,
    url: first.url,
    sequence: first.sequence,
    updated_at: first.updatedAt,
    idle_retry_count: first.idleRetryCount,
    ...(others.length > 0 && { retried: others.length + 1, also_retried: others.map(nameOf) }),
  };
}

function nameOf({ id, repository, number }: IdleRetry): string {
  return repository === null || number === null ? `pull request ${id}` : `${repository}#${number}`;
}
