import { z } from 'zod';
import { field, repositoryRowFields } from '../../../core/state/items.js';
import { classification } from './classification.js';

const { text, time, integer, labels } = field;

export const issueItem = z.object({
  ...repositoryRowFields,
  number: integer,
  title: text,
  state: z.string(),
  stateReason: text,
  removed: z.enum(['deleted', 'transferred']).nullable(),
  author: text,
  labels,
  githubCreatedAt: time,
  githubUpdatedAt: time,
  closedAt: time,
  classification: classification
    .extend({
      source: z.literal('model-labelled').describe('No person has checked it'),
      model: z.string(),
      inputCut: z.boolean().describe('Whether the model read only the start of the text'),
      explainedAt: z.date(),
    })
    .nullable()
    .describe('What a model made of the present title and body'),
});

export const issueWithBody = issueItem.extend({
  body: text,
  explainerJob: z.enum(['waiting', 'set_aside']).nullable(),
});

export const setAsideIssue = issueItem
  .pick({ id: true, repositoryId: true, repository: true, url: true, number: true, title: true })
  .extend({
    attempts: z.int().describe('Invalid answers'),
    breakdowns: z.int().describe('How often Ollama failed on it while it explained others'),
    lastError: text,
    setAsideAt: z.date(),
  });

export const retriedIssues = z.object({ retried: z.int() });

export type IssueItem = z.infer<typeof issueItem>;
export type IssueWithBody = z.infer<typeof issueWithBody>;
export type SetAsideIssue = z.infer<typeof setAsideIssue>;
