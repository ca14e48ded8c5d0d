import { Counter, Histogram, type Registry } from 'prom-client';
import type { Acceptance } from './intake.js';
import { REFUSALS, type RefusalReason } from './refusal.js';

export type Metrics = ReturnType<typeof createMetrics>;

/** What this process has counted since it started. */
export function createMetrics(registry: Registry) {
  const registers = [registry];
  const deliveries = new Counter({
    name: 'hookwarden_deliveries_total',
    help: 'Deliveries by outcome: stored in PostgreSQL, queued at the broker, or refused.',
    labelNames: ['outcome'],
    registers,
  });
  const refusals = new Counter({
    name: 'hookwarden_refusals_total',
    help: 'Refused deliveries by reason.',
    labelNames: ['reason'],
    registers,
  });
  const answerSeconds = new Histogram({
    name: 'hookwarden_answer_seconds',
    help: "Time from a webhook's headers to its answer.",
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 3, 10],
    registers,
  });
  // A series that appears only with its first count hides that count from rate().
  for (const outcome of ['stored', 'queued', 'refused']) deliveries.inc({ outcome }, 0);
  for (const reason of Object.keys(REFUSALS)) refusals.inc({ reason }, 0);

  return {
    answerSeconds,
    countDelivery: (outcome: Acceptance | RefusalReason) => {
      const refused = outcome in REFUSALS;
      deliveries.inc({ outcome: refused ? 'refused' : outcome });
      if (refused) refusals.inc({ reason: outcome });
    },
  };
}
