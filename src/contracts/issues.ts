import { z } from 'zod';
import {
  flag,
  label,
  number,
  oneOf,
  openOrClosed,
  repository,
  word,
} from '../platform/http/parameters.js';
import { commonFilters, field, repositoryRowFields, searchFilters } from './fields.js';

export const ISSUE_KINDS = ['bug', 'feature', 'question', 'documentation', 'other'] as const;
export const ISSUE_PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;

/** Control characters, lone surrogates, line separators, and what changes the text's direction. */
const NOT_IN_A_LINE = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/u;

// A refinement stays out of the JSON Schema, where not every model server could enforce a pattern.
const line = (maxLength: number) =>
  z
    .string()
    .trim()
    .min(1)
    .max(maxLength)
    .refine((text) => !NOT_IN_A_LINE.test(text), 'must be one line of plain text');

/** What the model is asked for. */
export const classification = z.object({
  kind: z.enum(ISSUE_KINDS),
  priority: z.enum(ISSUE_PRIORITIES),
  component: line(60),
  summary: line(200),
});

export type Classification = z.infer<typeof classification>;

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

export const issueFilter = z.object({
  ...searchFilters,
  ...commonFilters('githubUpdatedAt'),
  number,
  state: openOrClosed,
  author: word,
  label,
  kind: oneOf(ISSUE_KINDS).describe('The model-labelled kind'),
  priority: oneOf(ISSUE_PRIORITIES).describe('The model-labelled priority'),
  removed: flag.describe('List the deleted and transferred issues in place of the others'),
});
export type IssueFilter = z.output<typeof issueFilter>;

export const setAsideFilter = z.object({
  repository,
});
export type SetAsideFilter = z.output<typeof setAsideFilter>;
