import { readAlerts } from '../../core/alerts/metrics.js';
import { readDeliveries, readLag } from '../../core/deliveries/metrics.js';
import { readCertificates } from '../../features/certificates/metrics.js';
import type { Metrics } from '../../features/intake/metrics.js';
import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Logger } from '../../platform/log.js';
import { gauge, render, type Family } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Publisher } from '../../platform/rabbitmq/publisher.js';
import type { Config } from '../../runtime/config.js';
import type { Monitor } from '../health/monitor.js';
import { readQueues, readWorkerBacklogs } from './backlogs.js';
import { readCycles } from './cycles.js';
import { healthFamilies } from './health.js';
import { readQuotas } from './quotas.js';

const PATIENCE_MS = 1.8 * SECOND;

export interface ScrapeParts {
  config: Config;
  db: Sql;
  publisher: Publisher;
  monitor: Monitor;
  metrics: Metrics;
  log: Logger;
}

/** Returns what makes the text of `/metrics`. Scrapes that overlap share one read. */
export function createScraper({ config, db, publisher, monitor, metrics, log }: ScrapeParts) {
  // Each makes one query at a time, so that a locked table leaves connections for the API.
  const sources: Record<string, () => Promise<Family[]>> = {
    health: async () => healthFamilies(await monitor.report()),
    cycles: () => readCycles(db),
    quotas: () => readQuotas(db),
    alerts: () => readAlerts(db),
    certificates: () => readCertificates(db, config),
    lag: () => readLag(db),
    deliveries: () => readDeliveries(db, config.settings.health.maxPendingAge),
    backlogs: () => readWorkerBacklogs(db),
    queues: () => readQueues(publisher),
  };
  const unanswered = new Set<string>();
  let reading: Promise<string> | undefined;

  async function readSource(source: string, read: () => Promise<Family[]>) {
    // Asking again would pile queries up behind the one that hangs, and its own answer will be old.
    if (unanswered.has(source)) return undefined;
    unanswered.add(source);
    const answer = read().finally(() => unanswered.delete(source));
    return withDeadline(answer, PATIENCE_MS, source).catch((err: unknown) => {
      log.warn({ err, source }, 'some metrics were left out');
      return undefined;
    });
  }

  async function readAll(): Promise<string> {
    const results = await Promise.all(
      Object.entries(sources).map(async ([source, read]) => ({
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
