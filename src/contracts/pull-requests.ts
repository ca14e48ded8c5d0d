import { z } from 'zod';
import { flag, label, number, oneOf, openOrClosed, word } from '../platform/http/parameters.js';
import { githubId } from '../platform/http/schemas.js';
import {
  commonFilters,
  field,
  oneOfGitHubs,
  repositoryRowFields,
  searchFilters,
} from './fields.js';

// Pull requests, their checks and their reviews, as the admin API shows them. A Date travels as ISO 8601 in UTC.

export const PROCESSING_STATES = [
  'NEW',
  'UPDATED',
  'RE_REQUESTED',
  'IDLE',
  'PROCESSING',
  'PROCESSED',
] as const;

const { text, time, integer, labels } = field;

export const pullRequestItem = z.object({
  ...repositoryRowFields,
  sequence: z.string().describe("The row's serial number"),
  number: integer,
  title: text,
  state: oneOfGitHubs('open', 'closed'),
  merged: z.boolean(),
  draft: z.boolean(),
  author: text,
  labels,
  headRef: text,
  headSha: text,
  baseRef: text,
  processingState: z.enum(PROCESSING_STATES),
  idleRetryCount: z.int(),
  leaseExpiresAt: time.describe('Until then, only the caller that claimed the row has it'),
  claimFailures: z.int().describe('How often the bot has failed on the row since it last finished'),
  postponedUntil: time.describe('A row that was given back is not handed out before this'),
  githubCreatedAt: time,
  githubUpdatedAt: time,
  closedAt: time,
  mergedAt: time,
});

export const checkRunItem = z.object({
  ...repositoryRowFields,
  headSha: text,
  name: text,
  status: text,
  conclusion: text,
  app: text.describe("The App's slug"),
  appId: text,
  checkSuiteId: text,
  startedAt: time,
  completedAt: time,
});

export const commitStatusItem = z.object({
  ...repositoryRowFields,
  headSha: text,
  context: text,
  state: text,
  description: text,
  creator: text,
  githubCreatedAt: time,
});

export const reviewItem = z.object({
  ...repositoryRowFields,
  pullRequestId: text,
  author: text,
  state: text.describe('In lower case, such as `approved` or `changes_requested`'),
  commitId: text,
  submittedAt: time,
});

export type CheckRunItem = z.infer<typeof checkRunItem>;
export type CommitStatusItem = z.infer<typeof commitStatusItem>;
export type ReviewItem = z.infer<typeof reviewItem>;
export type PullRequestItem = z.infer<typeof pullRequestItem>;

export const pullRequestFilter = z.object({
  ...searchFilters,
  ...commonFilters('githubUpdatedAt'),
  number,
  state: openOrClosed,
  merged: flag,
  draft: flag,
  processingState: oneOf(PROCESSING_STATES),
  author: word,
  label,
  branch: word.describe('The branch to merge'),
  base: word.describe('The branch to merge into'),
  headSha: word,
});
export type PullRequestFilter = z.output<typeof pullRequestFilter>;

export const checkRunFilter = z.object({
  ...commonFilters('startedAt'),
  headSha: word,
  name: word,
  status: word,
  conclusion: word,
});
export type CheckRunFilter = z.output<typeof checkRunFilter>;

export const commitStatusFilter = z.object({
  ...commonFilters('githubCreatedAt'),
  headSha: word,
  context: word,
  state: word,
});
export type CommitStatusFilter = z.output<typeof commitStatusFilter>;

export const reviewFilter = z.object({
  ...commonFilters('submittedAt'),
  pullRequestId: githubId.optional(),
  author: word,
  state: word,
});
export type ReviewFilter = z.output<typeof reviewFilter>;
