import { z } from 'zod';
import { BODY_ENCODINGS, DELIVERY_SOURCES, DELIVERY_STATES } from '../deliveries/rules/delivery.js';
import { classification } from './classification.js';

// The rows of the state tables as the admin API shows them. A Date travels as ISO 8601 in UTC.

export const PROCESSING_STATES = [
  'NEW',
  'UPDATED',
  'RE_REQUESTED',
  'IDLE',
  'PROCESSING',
  'PROCESSED',
] as const;
export const JOB_STATUSES = ['queued', 'waiting', 'claimed', 'running', 'completed'] as const;

const text = z.string().nullable();
const time = z.date().nullable();
const integer = z.int().nullable();
const labels = z.array(z.string());

const inRepository = {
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
  ...inRepository,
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

export const issueItem = z.object({
  ...inRepository,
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

export const workflowRunItem = z.object({
  ...inRepository,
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

export const jobItem = z.object({
  ...inRepository,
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

export type DeliveryItem = z.infer<typeof deliveryItem>;
export type PullRequestItem = z.infer<typeof pullRequestItem>;
export type IssueItem = z.infer<typeof issueItem>;
export type IssueWithBody = z.infer<typeof issueWithBody>;
export type SetAsideIssue = z.infer<typeof setAsideIssue>;
export type WorkflowRunItem = z.infer<typeof workflowRunItem>;
export type JobItem = z.infer<typeof jobItem>;
