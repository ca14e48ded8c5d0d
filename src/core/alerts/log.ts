import type { Logger } from '../../platform/log.js';
import type { FittedQueue, QueuedAlert } from './rules/queue.js';

export function logAlerts(log: Logger, entries: QueuedAlert[]): void {
  for (const { id, alert } of entries) {
    const { kind, subject, state, previousState, severity, detail } = alert;
    log[severity === null ? 'info' : 'warn'](
      { alert_id: id, kind, subject, state, previous_state: previousState, severity, detail },
      'alert',
    );
  }
}

export function logFolding(log: Logger, { folded, overflowed }: FittedQueue): void {
  if (folded > 0) log.warn({ folded }, 'the alert queue is full, so older alerts were folded');
  for (const { subject, state } of overflowed) {
    log.error({ subject, state }, 'the alert queue has no place for this alert');
  }
}
