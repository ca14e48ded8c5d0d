import type { Logger } from '../../platform/log.js';
import { drainAlertQueue, type AlertQueue } from './drain.js';
import { logAlerts, logFolding } from './log.js';
import { evaluateObservations, type Observation, type Subject } from './rules/alert.js';
import { fitQueue, queuedAlert, type QueuedAlert } from './rules/queue.js';
import type { AlertSettings } from './settings.js';

/** Alerts that need no service. States and queue are in memory, so a restart begins afresh. */
export function createDirectAlerts(settings: AlertSettings, log: Logger, signal: AbortSignal) {
  const subjects = new Map<string, Subject>();
  let queue: QueuedAlert[] = [];

  const alertQueue: AlertQueue = {
    claim(limit, leaseMs) {
      const oldest = new Map<string, QueuedAlert>();
      for (const entry of queue) {
        if (!oldest.has(entry.alert.subject)) oldest.set(entry.alert.subject, entry);
      }
      return [...oldest.values()]
        .filter(({ dueAtMs }) => dueAtMs <= Date.now())
        .sort((a, b) => a.attempts - b.attempts)
        .slice(0, limit)
        .map((entry) =>
          Object.assign(entry, { attempts: entry.attempts + 1, dueAtMs: Date.now() + leaseMs }),
        );
    },
    remove({ id }) {
      queue = queue.filter((entry) => entry.id !== id);
    },
    postpone({ id }, waitMs, failure) {
      const dueAtMs = Date.now() + waitMs;
      queue = queue.map((entry) => (entry.id === id ? { ...entry, dueAtMs, failure } : entry));
    },
  };
  void drainAlertQueue(alertQueue, settings, log, signal);

  return {
    observe(observations: readonly Observation[]) {
      const now = new Date();
      const evaluation = evaluateObservations([...subjects.values()], observations, settings, now);
      for (const subject of evaluation.changed) subjects.set(subject.subject, subject);
      for (const subject of evaluation.forgotten) subjects.delete(subject);
      const entries = evaluation.alerts.map(queuedAlert);
      logAlerts(log, entries);
      if (settings.url === undefined || entries.length === 0) return;
      const fitted = fitQueue([...queue, ...entries], settings.maxQueued, now);
      queue = fitted.queue;
      logFolding(log, fitted);
    },
    subjects: () => [...subjects.values()],
    failure: () => queue.find(({ failure }) => failure !== null)?.failure ?? null,
  };
}
