import { RUN_OUTCOMES } from '../../contracts/projects.js';
import { counter, histogram, type Family, type Sample } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import {
  CYCLE_BUCKETS_SECONDS,
  listCycleTotals,
  listRepairTotals,
  type CycleTotal,
} from '../../runtime/runs/totals.js';
import { workers } from '../workers.js';

/** Every series is there from the start: one that appears with its first count hides it from rate(). */
export async function readCycles(sql: Sql): Promise<Family[]> {
  const cycles = await listCycleTotals(sql);
  const repaired = await listRepairTotals(sql);
  const groups = workers.flatMap(({ name: worker }) =>
    ['loop', 'once'].map((trigger) => ({
      labels: { worker, trigger },
      totals: cycles.filter((total) => total.worker === worker && total.trigger === trigger),
    })),
  );
  return [
    counter(
      'hookwarden_worker_cycles_total',
      'Finished cycles of loops, and one-off runs, by outcome.',
      groups.flatMap(({ labels, totals }) =>
        RUN_OUTCOMES.map((outcome) => ({
          labels: { ...labels, outcome },
          value: sum(
            totals.filter((total) => total.outcome === outcome),
            'runs',
          ),
        })),
      ),
    ),
    histogram(
      'hookwarden_worker_cycle_duration_seconds',
      'How long finished cycles and one-off runs took.',
      groups.flatMap(({ labels, totals }) => durationSamples(labels, totals)),
    ),
    counter(
      'hookwarden_repairs_total',
      'Repairs by kind. A dry run makes none.',
      workers.flatMap((definition) => {
        const worker = definition.name;
        const kinds = Object.keys(definition.repairs?.({ event: '', run_id: '' }) ?? {});
        return kinds.map((kind) => ({
          labels: { worker, kind },
          value:
            repaired.find((total) => total.worker === worker && total.kind === kind)?.repairs ?? 0,
        }));
      }),
    ),
  ];
}

function durationSamples(labels: Sample['labels'], totals: CycleTotal[]): Sample[] {
  return [
    ...[...CYCLE_BUCKETS_SECONDS, Infinity].map((bound): Sample => ({
      suffix: '_bucket',
      labels: { ...labels, le: bound === Infinity ? '+Inf' : bound },
      value: sum(
        totals.filter(({ bucketSeconds }) => bucketSeconds <= bound),
        'runs',
      ),
    })),
    { suffix: '_sum', labels, value: sum(totals, 'seconds') },
    { suffix: '_count', labels, value: sum(totals, 'runs') },
  ];
}

const sum = (totals: CycleTotal[], field: 'runs' | 'seconds') =>
  totals.reduce((all, total) => all + total[field], 0);
