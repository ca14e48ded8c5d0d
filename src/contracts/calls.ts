// The record of a bot's calls.

import { z } from 'zod';
import { flag, word } from '../platform/http/parameters.js';
import { timeParameter } from '../platform/http/schemas.js';
import { field } from './fields.js';
import { SUBJECT_KINDS, type SubjectKindName } from './subjects.js';
import type { Want } from './wishes.js';

const { text } = field;

export const MAX_ERROR_CHARS = 16_000;
export const MAX_BODY_CHARS = 200_000;

const failure = z.object({
  message: z.string(),
  causes: z.string().optional().describe('The end of `message`, where its causes have added one'),
  status: z.int().optional(),
  code: z.string().optional(),
});

const request = z.object({
  type: z.literal('request'),
  method: z.string().max(10),
  path: z.string().describe('With its query'),
  body: z.string().optional(),
  isWrite: z.boolean(),
  inStep: z.boolean().describe("A step's body made it"),
  status: z.int().optional().describe('Left out if no answer came'),
  headers: z.record(z.string(), z.string()).optional().describe('`content-type` and `link`'),
  answer: z
    .string()
    .optional()
    .describe(`Left out unless it is text of up to ${MAX_BODY_CHARS} characters`),
  error: failure.optional().describe('Why no answer came'),
});

const failedStep = z.object({ type: z.literal('failed-step'), key: z.string(), error: failure });

/** Another step's body began it. */
const innerStep = z.object({ type: z.literal('inner-step'), key: z.string() });

/** What only the bot's process can know. */
export const reportedEntry = z.discriminatedUnion('type', [request, failedStep, innerStep]);

const write = z.object({
  wish: text.describe('Such as `labels` or `comments.summary`. Null for a request of `octokit`'),
  method: text.describe('Null for a wish that was refused before any request'),
  path: text,
  body: z.unknown().optional(),
  sent: z.boolean().describe('False in a dry run'),
  status: field.integer.describe("GitHub's"),
  url: text.describe('Of what it made'),
  error: text,
});

export type CallWrite = z.infer<typeof write>;
export type CallFailure = z.infer<typeof failure>;
export type ReportedEntry = z.infer<typeof reportedEntry>;
export type RequestEntry = z.infer<typeof request>;

/** One thing that happened in a call, or because of it. A read has no `value` if that was undefined. */
export type LogEntry = (
  | ReportedEntry
  | { type: 'read'; name: string; input: object; value?: unknown; error?: CallFailure }
  | { type: 'result'; want?: Want; wakeAt?: string }
  | { type: 'stack'; stack: string }
  | ({ type: 'write' } & CallWrite)
  /** What came after it is not recorded. */
  | { type: 'cut' }
) & { isPartial?: true };

const step = z.object({ key: z.string(), result: z.unknown().optional(), error: text });

export const callItem = z.object({
  id: z.string(),
  bot: z.string(),
  kind: z.enum(SUBJECT_KINDS),
  subjectId: z.string(),
  subject: z.string().describe('Such as `acme/api#3`'),
  startedAt: z.date().describe('Its `now`'),
  durationMs: z.int(),
  version: text.describe('What `bots.run` was given'),
  dryRun: z.boolean(),
  wokenBy: z.array(z.string()).describe('Its events. Empty for a timer, a retry or a sweep'),
  outcome: z.enum(['succeeded', 'failed']),
  interrupted: z
    .boolean()
    .describe('By a stop, a crash, a timeout or a rate limit. A replay leaves it out'),
  note: text,
  error: text,
  wakeAt: field.time,
  want: (z.unknown() as z.ZodType<Want>).nullable(),
  steps: z.array(step).describe('Those whose body ran in this call'),
  writes: z.array(write).describe('Those of `octokit`, and those that followed from its wishes'),
});

export type CallItem = z.infer<typeof callItem>;

/** All that a call was given and did, as JSON. It also has its subject's state, and `testHandler` takes it. */
export interface CallRecord {
  call: Omit<CallItem, 'startedAt' | 'wakeAt'> & { startedAt: string; wakeAt: string | null };
  kind: SubjectKindName;
  now: string;
  /** The results of the steps that had run before, those that returned nothing, and why a result could not be stored. */
  steps: Record<string, unknown>;
  emptySteps: string[];
  stepErrors: Record<string, string>;
  log: LogEntry[];
  /** A part of what it was given was too large to keep. */
  isPartial?: true;
}

export const callRecord = z
  .looseObject({ kind: z.enum(SUBJECT_KINDS), now: z.string() })
  .describe(
    'Also the state and the other fields of its claim, `steps`, `log`, and its item as `call`',
  );

export const callFilters = z.object({
  subject: word.describe('Such as `acme/api#3`, or its URL'),
  since: timeParameter.optional(),
  failed: flag,
});

export const disagreement = z.object({
  subject: z.string(),
  calls: z.array(z.string()).describe('The last of each bot'),
  changes: z.array(z.string()).describe('What the second does otherwise'),
});

export const diffPage = z.object({
  compared: z.int().describe('Subjects that both have handled'),
  items: z.array(disagreement),
  nextCursor: text,
});

export type Disagreement = z.infer<typeof disagreement>;

/** The path of a request to GitHub, whatever its server. */
export function apiPath(url: string): string {
  const { pathname, search } = new URL(url);
  return pathname.replace(/^\/api(\/v3(?=\/)|(?=\/graphql))/, '') + search;
}
