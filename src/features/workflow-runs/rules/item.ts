import { z } from 'zod';
import { field, repositoryRowFields } from '../../../core/state/items.js';

const { text, time, integer } = field;

export const workflowRunItem = z.object({
  ...repositoryRowFields,
  workflowId: text,
  name: text,
  runNumber: integer,
  runAttempt: z.int(),
  event: text,
  status: text,
  conclusion: text,
  headBranch: text,
  headSha: text,
  actor: text,
  githubCreatedAt: time,
  githubUpdatedAt: time,
  runStartedAt: time,
});

export type WorkflowRunItem = z.infer<typeof workflowRunItem>;
