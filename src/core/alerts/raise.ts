import type { Logger } from '../../platform/log.js';
import type { Database, Sql } from '../../platform/postgres/database.js';
import { logAlerts, logFolding } from './log.js';
import {
  alertBacklog,
  lockQueuedAlerts,
  saveFittedQueue,
  saveQueuedAlerts,
} from './queue-store.js';
import {
  forgetSubjects,
  evaluateObservations,
  subjectKey,
  type Evaluation,
  type Observation,
} from './rules/alert.js';
import { fitQueue, queuedAlert, type FittedQueue, type QueuedAlert } from './rules/queue.js';
import type { AlertSettings } from './settings.js';
import { lockAlerts, saveSubjects, selectOtherSubjects, selectSubjects } from './subject-store.js';

/** Logs and queues the alerts that these observations call for. It never waits for the endpoint. */
export function raiseAlerts(
  db: Database,
  settings: AlertSettings,
  log: Logger,
  observations: readonly Observation[],
): Promise<void> {
  const subjects = observations.map(({ subject }) => subjectKey(subject));
  return storeAndQueue(db, settings, log, async (sql, now) =>
    evaluateObservations(await selectSubjects(sql, subjects, now), observations, settings, now),
  );
}

/** For a watcher that knows all its subjects: withdraws the others that start with its prefix. */
export function withdrawAlerts(
  db: Database,
  settings: AlertSettings,
  log: Logger,
  { prefix, watched }: { prefix: string; watched: string[] },
): Promise<void> {
  return storeAndQueue(db, settings, log, async (sql, now) =>
    forgetSubjects(await selectOtherSubjects(sql, prefix, watched.map(subjectKey)), now),
  );
}

async function storeAndQueue(
  db: Database,
  settings: AlertSettings,
  log: Logger,
  evaluate: (sql: Sql, now: Date) => Promise<Evaluation>,
) {
  // Nearly always nothing is new, and one read without a lock shows that.
  const { changed, forgotten } = await evaluate(db, new Date());
  if (changed.length + forgotten.length === 0) return;

  const { entries, fitted } = await db.transaction(async (sql) => {
    await lockAlerts(sql);
    const evaluation = await evaluate(sql, new Date());
    await saveSubjects(sql, evaluation);
    const entries = evaluation.alerts.map(queuedAlert);
    const isQueued = settings.url !== undefined && entries.length > 0;
    return { entries, fitted: isQueued ? await enqueue(sql, entries, settings.maxQueued) : null };
  });
  logAlerts(log, entries);
  if (fitted) logFolding(log, fitted);
}

async function enqueue(sql: Sql, entries: QueuedAlert[], max: number): Promise<FittedQueue | null> {
  await saveQueuedAlerts(sql, entries);
  if ((await alertBacklog(sql)).queued <= max) return null;
  const queue = await lockQueuedAlerts(sql);
  const fitted = fitQueue(queue, max, new Date());
  await saveFittedQueue(sql, queue, fitted);
  return fitted;
}
