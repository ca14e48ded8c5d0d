import type { z } from 'zod';
import { DAY } from '../../platform/duration.js';
import {
  age,
  count,
  duration,
  loopFields,
  section,
  windowFields,
} from '../../platform/settings/fields.js';

export const cleanupSettings = section({
  ...loopFields('300s'),
  ...windowFields('1m'),
  retention: age('30d').describe("How long deliveries are kept. At least as long as GitHub's log."),
  runRetention: age('14d').describe("How long the records of the workers' runs are kept."),
  // A run can be re-run for 30 days, and its rows must outlive that.
  finishedRetention: age('400d', { minMs: 35 * DAY }).describe(
    'How long finished jobs, and workflow runs that did not succeed, are kept.',
  ),
  batchSize: count(500, { max: 10_000 }),
  timeBudget: duration('2m').describe(
    'How long each deleting step may go on. The next cycle does the rest.',
  ),
});

export type CleanupSettings = z.infer<typeof cleanupSettings>;
