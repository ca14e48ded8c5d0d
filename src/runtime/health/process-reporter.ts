import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { FailureCount } from '../../platform/failure-count.js';
import type { Quota } from '../../platform/github/rate-limit.js';
import type { Logger } from '../../platform/log.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { FailureCounts } from './report.js';
import { saveQuotas, saveFailureCount } from './store.js';

/** Stores the failure counts and quotas that only this process knows, for the servers' monitors and for `status`. */
export async function reportProcessHealth(
  { db, log }: { db: Sql; log: Logger },
  read: () => { failureCounts: FailureCounts; quotas?: Map<string, Quota> | undefined },
  signal: AbortSignal,
): Promise<void> {
  const saved = new Map<string, FailureCount>();
  let savedQuotas = '[]';

  async function saveChanges(): Promise<void> {
    const { failureCounts, quotas = new Map<string, Quota>() } = read();
    for (const [name, count] of Object.entries<FailureCount | undefined>(failureCounts)) {
      if (!count || saved.get(name) === count) continue;
      await saveFailureCount(db, name, count);
      saved.set(name, count);
    }
    const text = JSON.stringify([...quotas]);
    if (text !== savedQuotas) await saveQuotas(db, quotas);
    savedQuotas = text;
  }

  let failures = 0;
  while (!signal.aborted) {
    await saveChanges().then(
      () => (failures = 0),
      (err: unknown) =>
        ++failures === 3 &&
        log.warn({ err }, "this process's failures cannot be stored for health"),
    );
    await pause(SECOND, signal);
  }
}
