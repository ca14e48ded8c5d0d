import { randomUUID } from 'node:crypto';
import type { Alert } from './alert.js';

export interface QueuedAlert {
  id: string;
  alert: Alert;
  /** How many alerts were folded into this one. */
  folded: number;
  attempts: number;
  /** It is not posted before this time. */
  dueAtMs: number;
  /** Why its last post failed. */
  failure: string | null;
}

export function queuedAlert(alert: Alert): QueuedAlert {
  return { id: randomUUID(), alert, folded: 0, attempts: 0, dueAtMs: 0, failure: null };
}

export interface FittedQueue {
  /** In the old order. An entry that took others in is a new object with its old id. */
  queue: QueuedAlert[];
  /** How many alerts will now not be sent on their own. */
  folded: number;
  /** Those that had no newer one of their subject to fold into. */
  overflowed: Alert[];
}

/**
 * Brings a queue, oldest first, down to `max`. The subjects with the most alerts fold first. If
 * there are more subjects than places, the oldest, and the critical ones last, fold into one
 * notice that says so.
 */
export function fitQueue(entries: readonly QueuedAlert[], max: number, now: Date): FittedQueue {
  const bySubject = new Map<string, QueuedAlert[]>();
  for (const entry of entries) {
    const group = bySubject.get(entry.alert.subject);
    if (group) group.push(entry);
    else bySubject.set(entry.alert.subject, [entry]);
  }
  const kept = new Map(entries.map((entry) => [entry.id, entry]));
  function fold(older: QueuedAlert[], into: QueuedAlert) {
    for (const { id } of older) kept.delete(id);
    kept.set(into.id, older.reduce(mergeAlerts, into));
  }

  for (const group of [...bySubject.values()].sort((a, b) => b.length - a.length)) {
    const newest = group.pop();
    if (kept.size > max && newest) fold(group, newest);
  }
  if (kept.size <= max) {
    return { queue: [...kept.values()], folded: entries.length - kept.size, overflowed: [] };
  }

  const isNotice = ({ alert }: QueuedAlert) => alert.kind === 'overflow';
  const isCritical = ({ alert }: QueuedAlert) => Number(alert.severity === 'critical');
  const others = [...kept.values()].filter((entry) => !isNotice(entry));
  const evicted = others
    .sort((a, b) => isCritical(a) - isCritical(b))
    .slice(0, others.length - (max - 1));
  const folded = entries.length - kept.size + evicted.length;
  // The earlier notice may be on its way, so the higher count needs an id of its own.
  const earlier = [...kept.values()].filter(isNotice).map((n) => ({ ...n, folded: n.folded - 1 }));
  fold([...earlier, ...evicted], queuedAlert(overflowNotice(max, now)));
  return { queue: [...kept.values()], folded, overflowed: evicted.map(({ alert }) => alert) };
}

/** A sender may be posting the older alert. The newer waits for that lease, to keep their order. */
function mergeAlerts(newer: QueuedAlert, older: QueuedAlert): QueuedAlert {
  return {
    ...newer,
    folded: newer.folded + older.folded + 1,
    dueAtMs: Math.max(newer.dueAtMs, older.dueAtMs),
    failure: newer.failure ?? older.failure,
  };
}

function overflowNotice(max: number, now: Date): Alert {
  return {
    kind: 'overflow',
    subject: 'alert-queue',
    state: 'overflowed',
    previousState: null,
    severity: 'critical',
    detail: `More subjects had alerts than the queue's ${max} places. The log has each one, and GET /api/v1/alerts shows what is firing.`,
    time: now.toISOString(),
  };
}
