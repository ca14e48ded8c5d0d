import { z } from 'zod';

export const KINDS = ['pullRequests', 'workflowRuns', 'jobs', 'issues'] as const;
export const VERDICTS = ['added', 'updated', 'closed', 'unchanged'] as const;
export const MAX_LISTED = 1000;

const counts = z.object({ added: z.int(), updated: z.int(), closed: z.int(), unchanged: z.int() });

export const backfillReport = z.object({
  id: z.string(),
  repository: z.string().nullable(),
  dryRun: z.boolean(),
  state: z.enum(['running', 'waiting', 'no-worker', 'finished', 'failed', 'cancelled']),
  detail: z.string(),
  waitingUntil: z.date().nullable(),
  progress: z.number().describe('From 0 to 1. It can fall while repositories are being found'),
  repositories: z.object({
    total: z.int(),
    done: z.int(),
    failed: z.int().describe('Those of `done` that had a problem'),
  }),
  pullRequests: counts,
  workflowRuns: counts,
  jobs: counts,
  issues: counts,
  problems: z
    .array(z.object({ subject: z.string(), reason: z.string() }))
    .describe(`The first ${MAX_LISTED}`),
  changes: z
    .array(z.object({ subject: z.string(), verdict: z.enum(VERDICTS) }))
    .describe(`Once a dry run is over, the first ${MAX_LISTED} changes that it would make`),
});

export const startedBackfill = z.object({
  id: z.string(),
  attached: z.boolean().describe('It was already running'),
});

export type BackfillReport = z.infer<typeof backfillReport>;
export type StartedBackfill = z.infer<typeof startedBackfill>;
export type Kind = (typeof KINDS)[number];
export type Verdict = (typeof VERDICTS)[number];

export const isOver = ({ state }: Pick<BackfillReport, 'state'>) =>
  ['finished', 'failed', 'cancelled'].includes(state);

export interface BackfillOptions {
  /** `owner/name`. By default, every repository. */
  repository?: string;
  dryRun?: boolean;
}
