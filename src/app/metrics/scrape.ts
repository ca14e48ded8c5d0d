import type { Registry } from 'prom-client';
import { featuresOf, type AdminParts, type MetricSource } from '../../core/feature.js';
import { withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { epochSeconds, gauge, render, type Family, type Sample } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Publisher } from '../../platform/rabbitmq/publisher.js';
import { QUEUES } from '../../platform/rabbitmq/queues.js';
import { listQuotas } from '../../runtime/health/store.js';
import { workers } from '../workers.js';
import { readCycles } from './cycles.js';
import { healthFamilies } from './health.js';

const MAX_WAIT_MS = 1.8 * SECOND;

/** Returns what makes the text of `/metrics`. Scrapes that overlap share one read. */
export function createScraper(parts: AdminParts & { registry: Registry }) {
  const { config, db, publisher, monitor, registry, log } = parts;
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
    return `${await registry.metrics()}\n${shared}`;
  };
}

const workerBacklog = (samples: Sample[]) =>
  gauge(
    'hookwarden_worker_backlog',
    'The rows or messages that a worker has yet to finish.',
    samples,
  );

async function readWorkerBacklogs(sql: Sql): Promise<Family[]> {
  const samples: Sample[] = [];
  for (const { name: worker, backlog } of workers) {
    if (typeof backlog === 'function')
      samples.push({ labels: { worker }, value: await backlog(sql) });
  }
  return [workerBacklog(samples)];
}

async function readQueues(publisher: Publisher): Promise<Family[]> {
  const depths = await Promise.all(
    QUEUES.map(async (queue) => ({ labels: { queue }, value: await publisher.depth(queue) })),
  );
  return [
    gauge(
      'hookwarden_queue_depth',
      'Messages that wait in a queue, on the brokers that answer.',
      depths,
    ),
    workerBacklog(
      workers.map(({ name: worker, backlog }) => ({
        labels: { worker },
        value: depths.find(({ labels }) => labels.queue === backlog)?.value,
      })),
    ),
  ];
}

/** An App has a quota for each installation. Those with the least share left are listed first. */
const MAX_QUOTAS = 20;

async function readQuotas(sql: Sql): Promise<Family[]> {
  const quotas = (await listQuotas(sql)).slice(0, MAX_QUOTAS);
  const each = (read: (quota: (typeof quotas)[number]) => number | undefined) =>
    quotas.map((quota) => ({ labels: { quota: quota.name }, value: read(quota) }));
  return [
    gauge(
      'hookwarden_github_quota_remaining',
      "Requests left of a quota, by GitHub's latest answer.",
      each(({ remaining }) => remaining),
    ),
    gauge(
      'hookwarden_github_quota_limit',
      'Requests that a quota allows in an hour.',
      each(({ limit }) => limit),
    ),
    gauge(
      'hookwarden_github_quota_reset_timestamp_seconds',
      'When a quota is full again.',
      each(({ resetAt }) => epochSeconds(resetAt)),
    ),
  ];
}
