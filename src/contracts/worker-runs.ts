import { z } from 'zod';

/** A worker's run as the admin API shows it. */
export const runItem = z.object({
  runId: z.string(),
  worker: z.string(),
  repository: z.string().nullable(),
  trigger: z.enum(['loop', 'once']),
  dryRun: z.boolean(),
  workflowId: z.string(),
  outcome: z.enum(['succeeded', 'failed', 'stopped', 'running', 'interrupted']),
  startedAt: z.date(),
  finishedAt: z.date().nullable(),
  event: z.record(z.string(), z.unknown()).nullable().describe('The run log event'),
  error: z.string().nullable(),
  errorClass: z.string().nullable(),
});

export type RunItem = z.infer<typeof runItem>;

export const runFilter = z.object({
  runId: z.uuid().optional(),
  outcome: runItem.shape.outcome.optional(),
  trigger: runItem.shape.trigger.optional(),
  repository: z.string().optional(),
});
export type RunFilter = z.output<typeof runFilter>;

export class NoWorkerError extends Error {}
