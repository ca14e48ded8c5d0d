import { z } from 'zod';
import { JOB_STATUSES, jobItem } from '../../../core/state/items.js';
import { JOB_CAUSES } from '../../../core/state/jobs/job.js';

export const jobDetail = jobItem.extend({
  claimedBy: z.string().nullable(),
  claimedAt: z.date().nullable(),
  history: z.array(
    z.object({
      from: z.enum(JOB_STATUSES).nullable(),
      to: z.enum(JOB_STATUSES),
      conclusion: z.string().nullable(),
      cause: z.enum(JOB_CAUSES),
      detail: z.string().nullable(),
      at: z.date(),
    }),
  ),
  lastAnswer: z
    .object({ text: z.string(), at: z.date() })
    .nullable()
    .describe("GitHub's answer to the last look-up"),
  nextAction: z
    .object({ worker: z.string(), at: z.date(), what: z.string() })
    .nullable()
    .describe('The worker acts in its first cycle from this time on'),
});

export const claimedJob = jobItem.extend({
  claimToken: z.string(),
  startBy: z.date().describe('If the job has not started by then, it is requeued'),
});

export type JobDetail = z.infer<typeof jobDetail>;
export type ClaimedJob = z.infer<typeof claimedJob>;
