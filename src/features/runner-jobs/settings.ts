import { z } from 'zod';
import { age, backoffRange, section } from '../../platform/settings/fields.js';

/** The job lifecycle's thresholds. The three reapers and the API go by the same ones. */
export const jobSettings = section({
  maxClaimsPerOwner: z
    .int('must be a whole number')
    .min(1, 'must be at least 1, or be left out')
    .optional()
    .describe("How many of one repository owner's jobs may be claimed at a time."),
  claimTimeout: age('5m').describe(
    'A job that is claimed and not started for this long is requeued.',
  ),
  queuedLookAfter: age('1h').describe('When GitHub is first asked about a queued or waiting job.'),
  queuedBackstop: age('24h').describe('A job that is still queued at this age is ended as stale.'),
  waitingBackstop: age('35d').describe('The same, for a job that waits for approval.'),
  runningLookAfter: age('5m').describe('When GitHub is first asked about a running job.'),
  secondLookAfter: age('60s').describe(
    'A running job is requeued if GitHub says "queued" twice, this far apart.',
  ),
  runningBackstop: age('6d').describe(
    'A running job that cannot be verified is ended as stale at this age.',
  ),
  lookUpBackoff: backoffRange('5m', '1h').describe(
    'The wait before GitHub is asked about a job again. It doubles from initial to max.',
  ),
});

declare module '../../runtime/config.js' {
  interface FeatureSettings {
    jobs: z.infer<typeof jobSettings>;
  }
}
