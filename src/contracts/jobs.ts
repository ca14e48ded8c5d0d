import { z } from 'zod';
import { label, oneOf, word } from '../platform/http/parameters.js';
import { githubId } from '../platform/http/schemas.js';
import {
  commonFilters,
  field,
  repositoryRowFields,
  searchFilters,
  workflowFilters,
} from './fields.js';

export const JOB_STATUSES = ['queued', 'waiting', 'claimed', 'running', 'completed'] as const;
export const JOB_CAUSES = ['webhook', 'api', 'reaper', 'backstop', 'backfill'] as const;

const { text, time, labels } = field;

export const jobItem = z.object({
  ...repositoryRowFields,
  installationId: text,
  runId: text,
  runAttempt: z.int(),
  name: text,
  workflowName: text,
  status: z.enum(JOB_STATUSES),
  githubStatus: text,
  conclusion: text,
  labels,
  runnerName: text,
  headBranch: text,
  headSha: text,
  enqueuedAt: z.date(),
  startedAt: time,
  completedAt: time,
});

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

export type JobItem = z.infer<typeof jobItem>;
export type JobDetail = z.infer<typeof jobDetail>;
export type ClaimedJob = z.infer<typeof claimedJob>;

export interface Runner {
  runnerName: string;
  labels: string[];
  /** For a runner that is registered to one repository: its `owner/name` or id. */
  repository?: string | undefined;
  /** For a runner that is registered to one organization. */
  owner?: string | undefined;
}

export const jobFilter = z.object({
  ...searchFilters,
  ...commonFilters('enqueuedAt'),
  status: oneOf(JOB_STATUSES),
  conclusion: word,
  runId: githubId.optional(),
  ...workflowFilters,
  branch: word,
  label,
  runnerName: word,
});
export type JobFilter = z.output<typeof jobFilter>;
