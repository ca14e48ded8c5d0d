import { gauge, type Family, type Sample } from '../../platform/metrics.js';
import type { Sql } from '../../platform/postgres/database.js';
import type { Publisher } from '../../platform/rabbitmq/publisher.js';
import { QUEUES } from '../../platform/rabbitmq/queues.js';
import { workers } from '../workers.js';

const workerBacklog = (samples: Sample[]) =>
  gauge(
    'hookwarden_worker_backlog',
    'The rows or messages that a worker has yet to finish.',
    samples,
  );

export async function readWorkerBacklogs(sql: Sql): Promise<Family[]> {
  const samples: Sample[] = [];
  for (const { name: worker, backlog } of workers) {
    if (typeof backlog === 'function')
      samples.push({ labels: { worker }, value: await backlog(sql) });
  }
  return [workerBacklog(samples)];
}

export async function readQueues(publisher: Publisher): Promise<Family[]> {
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
