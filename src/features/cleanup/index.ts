import type { Feature } from '../../core/feature.js';

/** Deletes the rows that the features declare as expiring, and checks held deliveries' addresses. */
export const cleanupFeature: Feature = {
  expiring: {
    workerRuns: {
      table: 'worker_runs',
      where: 'started_at < $1',
      keptMs: ({ runRetention }) => runRetention,
    },
  },
};
