import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { FailureCount } from '../../platform/failure-count.js';
import type { Quota } from '../../platform/github/rate-limit.js';
import type { Logger } from '../../platform/log.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { FailureCounts } from './report.js';
import { saveQuotas, saveTrouble } from './store.js';

/** Stores what only this process sees, for the servers' monitors and for `status`. */
export async function reportOutside(
  { db, log }: { db: Sql; log: Logger },
  read: () => { troubles: FailureCounts; quotas?: Map<string, Quota> | undefined },
  signal: AbortSignal,
): Promise<void> {
  const saved = new Map<string, FailureCount>();
  let savedQuotas = '[]';

  async function saveNews(): Promise<void> {
    const { troubles, quotas = new Map<string, Quota>() } = read();
    for (const [name, trouble] of Object.entries<FailureCount | undefined>(troubles)) {
      if (!trouble || saved.get(name) === trouble) continue;
      await saveTrouble(db, name, trouble);
      saved.set(name, trouble);
    }
    const text = JSON.stringify([...quotas]);
    if (text !== savedQuotas) await saveQuotas(db, quotas);
    savedQuotas = text;
  }

  let failures = 0;
  while (!signal.aborted) {
    await saveNews().then(
      () => (failures = 0),
      (err: unknown) =>
        ++failures === 3 &&
        log.warn({ err }, "this process's failures cannot be stored for health"),
    );
    await pause(SECOND, signal);
  }
}
