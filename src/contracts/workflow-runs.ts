import { z } from 'zod';
import { word } from '../platform/http/parameters.js';
import { githubId } from '../platform/http/schemas.js';
import {
  commonFilters,
  field,
  repositoryRowFields,
  searchFilters,
  workflowFilters,
} from './fields.js';

const { text, time, integer } = field;

export const workflowRunItem = z.object({
  ...repositoryRowFields,
  workflowId: text,
  workflowName: text,
  name: text.describe('Its title, where the workflow has `run-name:`'),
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

export const workflowRunFilter = z.object({
  ...searchFilters,
  ...commonFilters('githubCreatedAt'),
  status: word,
  conclusion: word,
  workflowId: githubId.optional(),
  ...workflowFilters,
  event: word.describe('The event that started the run'),
  branch: word,
  headSha: word,
});
export type WorkflowRunFilter = z.output<typeof workflowRunFilter>;
