import { requeueStaleClaims } from '../features/runner-jobs/stale-claims.js';
import { countJobs } from '../features/runner-jobs/store/due.js';
import { MINUTE } from '../platform/duration.js';
import { count, duration, loopFields, section } from '../platform/settings/fields.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';

/** Requeues jobs whose pool manager claimed them and went quiet. It asks GitHub nothing. */
export const staleClaimsWorker = defineWorker({
  name: 'stale-claims',
  summary: 'requeues jobs that were claimed and never started',
  settings: section({
    ...loopFields('1m'),
    batchSize: count(200, { max: 5000 }).describe('How many jobs are read at a time.'),
    timeBudget: duration('1m').describe(
      'How long a cycle starts new batches. The next cycle does the rest.',
    ),
  }),
  hasDryRun: true,
  backlog: (sql) => countJobs(sql, 'claimed'),
  repairs: ({ requeued }) => ({ claim_freed: requeued }),
  worstCycleMs: ({ timeBudget }) => timeBudget + MINUTE,
  createSteps: (services, settings) => ({
    requeueStaleClaims: (step) => requeueStaleClaims(step, services, settings),
  }),
});

export type StaleClaimsSteps = StepsOf<typeof staleClaimsWorker>;
