import { z } from 'zod';
import { DAY } from '../platform/duration.js';
import { age } from '../platform/settings/fields.js';
import type { Config, LoopSettings } from '../runtime/config.js';

/** They are settings of `cleanup`, which every feature with old rows depends on. */
export const retentionFields = {
  retention: age('30d').describe("How long deliveries are kept. At least as long as GitHub's log."),
  runRetention: age('14d').describe("How long the records of the workers' runs are kept."),
  // A run can be re-run for 30 days, and its rows must outlive that.
  finishedRetention: age('400d', { minMs: 35 * DAY }).describe(
    'How long finished jobs, and workflow runs that did not succeed, are kept.',
  ),
};

export type Retention = z.infer<z.ZodObject<typeof retentionFields>>;

export const retentionOf = (config: Config): Retention =>
  (config.settings.workers.cleanup as (LoopSettings & Retention) | undefined) ??
  z.object(retentionFields).parse({});

/** Rows that may be deleted once they are old. */
export interface Expiring {
  table: string;
  /** `$1` is the time before which they count as old. */
  where: string;
  keptMs(retention: Retention): number;
}
