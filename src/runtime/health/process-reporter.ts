import { pause, withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import { NO_FAILURES, withFailure, type FailureCount } from '../../platform/failure-count.js';
import type { Quota } from '../../platform/github/rate-limit.js';
import type { Logger } from '../../platform/log.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Services } from '../services.js';
import type { FailureCounts } from './report.js';
import { saveFailureCount, saveQuotas } from './store.js';

/** Stores the failure counts and quotas that only this process knows, for the servers' monitors and for `status`. */
export async function reportProcessHealth(
  { db, log }: { db: Sql; log: Logger },
  read: () => { failureCounts: FailureCounts; quotas?: Map<string, Quota> | undefined },
  signal: AbortSignal,
): Promise<void> {
  const saved = new Map<string, FailureCount>();
  let savedQuotas = '[]';

  async function saveChanges() {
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

const INTERVAL_MS = 2 * SECOND;
const PROBE_MS = 3 * SECOND;

/**
 * Reports to the servers' monitors when this worker process has no broker. The sweeps keep its cycles
 * passing meanwhile, so nothing else would show it. The report is repeated for as long as it holds,
 * and lapses if the process is gone.
 */
export async function reportBroker({ db, publisher, log }: Services, signal: AbortSignal) {
  let count = NO_FAILURES;
  let isReported = false;
  while (!signal.aborted) {
    count = await withDeadline(publisher.check(), PROBE_MS, 'RabbitMQ').then(
      () => NO_FAILURES,
      (error: unknown) => withFailure(count, describeError(error)),
    );
    // One failure may only be an idle connection that was dropped.
    const isDown = count.failures >= 2;
    try {
      // A process that reaches the broker clears no report but its own.
      if (isDown || isReported) await saveFailureCount(db, 'rabbitmq', count);
      isReported = isDown;
    } catch (err) {
      log.warn({ err }, 'the state of RabbitMQ was not saved');
    }
    await pause(INTERVAL_MS, signal);
  }
}
