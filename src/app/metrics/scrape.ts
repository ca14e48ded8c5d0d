import { featuresOf, type AdminParts, type MetricSource } from '../../core/feature.js';
import type { Metrics } from '../../features/intake/metrics.js';
import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { gauge, render } from '../../platform/metrics.js';
import { readQueues, readWorkerBacklogs } from './backlogs.js';
import { readCycles } from './cycles.js';
import { healthFamilies } from './health.js';
import { readQuotas } from './quotas.js';

const MAX_WAIT_MS = 1.8 * SECOND;

/** Returns what makes the text of `/metrics`. Scrapes that overlap share one read. */
export function createScraper(parts: AdminParts & { metrics: Metrics }) {
  const { config, db, publisher, monitor, metrics, log } = parts;
  // Each makes one query at a time, so that a locked table leaves connections for the API.
  const sources = Object.entries<MetricSource>({
    health: async () => healthFamilies(await monitor.report()),
    cycles: () => readCycles(db),
    quotas: () => readQuotas(db),
    backlogs: () => readWorkerBacklogs(db),
    queues: () => readQueues(publisher),
  }).concat(featuresOf(config).flatMap((feature) => Object.entries(feature.metrics ?? {})));
  const unanswered = new Set<string>();
  let reading: Promise<string> | undefined;

  async function readSource(source: string, read: MetricSource) {
    // Asking again would pile queries up behind the one that hangs, and its own answer will be old.
    if (unanswered.has(source)) return undefined;
    unanswered.add(source);
    const answer = read(parts).finally(() => unanswered.delete(source));
    return withDeadline(answer, MAX_WAIT_MS, source).catch((err: unknown) => {
      log.warn({ err, source }, 'some metrics were left out');
      return undefined;
    });
  }

  async function readAll(): Promise<string> {
    const results = await Promise.all(
      sources.map(async ([source, read]) => ({
        source,
        families: await readSource(source, read),
      })),
    );
    return render([
      gauge(
        'hookwarden_metrics_source_up',
        'Whether this scrape could read a group of metrics. If not, the group is left out.',
        results.map(({ source, families }) => ({ labels: { source }, value: families ? 1 : 0 })),
      ),
      ...results.flatMap(({ families = [] }) => families),
    ]);
  }

  return async (): Promise<string> => {
    const shared = await (reading ??= readAll().finally(() => (reading = undefined)));
    return `${await metrics.registry.metrics()}\n${shared}`;
  };
}
