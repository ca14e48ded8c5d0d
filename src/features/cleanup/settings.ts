import type { z } from 'zod';
import { retentionFields } from '../../core/retention.js';
import {
  count,
  duration,
  loopFields,
  section,
  windowFields,
} from '../../platform/settings/fields.js';

export const cleanupSettings = section({
  ...loopFields('300s'),
  ...windowFields('1m'),
  ...retentionFields,
  batchSize: count(500, { max: 10_000 }).describe('How many rows are deleted at a time.'),
  timeBudget: duration('2m').describe(
    'How long each deleting step may go on. The next cycle does the rest.',
  ),
});

export type CleanupSettings = z.infer<typeof cleanupSettings>;
