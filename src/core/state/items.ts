import { z } from 'zod';
import { BODY_ENCODINGS, DELIVERY_SOURCES, DELIVERY_STATES } from '../deliveries/rules/delivery.js';

// The rows of the state tables as the admin API shows them. A Date travels as ISO 8601 in UTC.

export const PROCESSING_STATES = [
  'NEW',
  'UPDATED',
  'RE_REQUESTED',
  'IDLE',
  'PROCESSING',
  'PROCESSED',
] as const;

/** The types of the fields that the features' items share. */
export const field = {
  text: z.string().nullable(),
  time: z.date().nullable(),
  integer: z.int().nullable(),
  labels: z.array(z.string()),
};
const { text, time, integer, labels } = field;

export const repositoryRowFields = {
  id: z.string(),
  repositoryId: text,
  repository: text.describe('The current `owner/name`'),
  url: text,
  updatedAt: z.date().describe('When an event or the bot last touched the row'),
};

export const deliveryItem = z.object({
  id: z.string().describe('The delivery GUID'),
  event: z.string(),
  action: text,
  repositoryId: text,
  repository: text.describe('`owner/name`, as the payload has it'),
  state: z.enum(DELIVERY_STATES),
  reason: text.describe('Why the delivery is held or dead'),
  source: z.enum(DELIVERY_SOURCES),
  encoding: z.enum(BODY_ENCODINGS),
  headers: z.record(z.string(), z.string()),
  bytes: z.int(),
  receivedAt: z.date(),
  postponedUntil: time,
  appliedAt: time,
});

export const pullRequestItem = z.object({
  ...repositoryRowFields,
  sequence: z.string().describe("The row's serial number"),
  number: integer,
  title: text,
  state: z.string(),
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
export type DeliveryItem = z.infer<typeof deliveryItem>;
export type PullRequestItem = z.infer<typeof pullRequestItem>;
