import type { z } from 'zod';
import { reconcileFields } from '../../core/repairs/reconciler.js';
import { DAY } from '../../platform/duration.js';
import { age, count, duration, flag, loopFields, section } from '../../platform/settings/fields.js';

export const maintenanceSettings = section({
  ...loopFields('60s'),
  ...reconcileFields(4),
  quietFor: age('10m').describe('An unfinished run with no event for this long is looked up.'),
  lookUpBackoff: section({ initial: duration('10m'), max: duration('6h') }).describe(
    'The wait before GitHub is asked about a run again. It doubles from initial to max.',
  ),
  rerunCancelled: flag(false).describe('Re-request cancelled runs. This writes to GitHub.'),
  // GitHub fails a check suite at the 51st, and refuses a run that is over 30 days old.
  maxReruns: count(1, { max: 49 }).describe('How often one run may be re-requested.'),
  maxRerunAge: duration('30d', { maxMs: 30 * DAY }).describe('An older run is not re-requested.'),
});

export type MaintenanceSettings = z.infer<typeof maintenanceSettings>;

declare module '../../runtime/config.js' {
  interface WorkerSettings {
    maintenance: MaintenanceSettings;
  }
}
