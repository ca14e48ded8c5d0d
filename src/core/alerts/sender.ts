import type { Logger } from '../../platform/log.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Failures } from '../../runtime/health/failures.js';
import { drainAlertQueue, type AlertQueue } from './drain.js';
import { claimAlerts, deleteSentAlert, peekAlertQueue, postponeAlert } from './queue-store.js';
import type { AlertSettings } from './settings.js';

export const ALERT_QUEUE_TASK = { name: 'alert-queue', title: 'The alert queue' };

/** Posts the queue in PostgreSQL. Any number of processes may run one. */
export function startAlertSender(
  { db, log, failures }: { db: Sql; log: Logger; failures: Failures },
  settings: AlertSettings,
  signal: AbortSignal,
) {
  // Read from the queue: the post that failed, or the one that then succeeded, may be another process's.
  let failure: string | null = null;
  async function claim(limit: number, leaseMs: number) {
    const queue = await peekAlertQueue(db);
    failure = queue.failure;
    return queue.isDue && limit > 0 ? claimAlerts(db, limit, leaseMs) : [];
  }
  // A claim whose result is not recorded runs out by itself.
  const claims = failures.counter(ALERT_QUEUE_TASK);
  const results = failures.counter(ALERT_QUEUE_TASK);
  const alertQueue: AlertQueue = {
    claim: async (limit, leaseMs) => (await claims.watch(claim(limit, leaseMs))) ?? [],
    remove: (entry) => results.watch(deleteSentAlert(db, entry)),
    postpone: (entry, waitMs, reason) => results.watch(postponeAlert(db, entry, waitMs, reason)),
  };
  void drainAlertQueue(alertQueue, settings, log, signal);
  return {
    /** Why the last post of an alert that still waits failed, or null. */
    failure: () => failure,
  };
}
