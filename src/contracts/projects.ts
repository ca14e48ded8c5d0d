import { z } from 'zod';
import { oneOf, word } from '../platform/http/parameters.js';
import { parseJson } from '../platform/text/raw-json.js';

export const RUN_OUTCOMES = [
  'running',
  'succeeded',
  'failed',
  'timed_out',
  'cancelled',
  'interrupted',
] as const;
export const JOB_STATES = ['queued', 'running', 'done', 'failed'] as const;
export const MAX_PAYLOAD_KIB = 256;

const NAME_RULE =
  'must be 1 to 64 ASCII letters, digits, "-", "_" or ".", and start with a letter or a digit';
export const projectName = z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/, NAME_RULE);

export const newJob = z.strictObject({
  type: z
    .string()
    .regex(/^[A-Za-z0-9][\w.:-]{0,99}$/, 'must be a key under `jobs` in the schedule file'),
  id: z
    .string()
    // A URL cannot have a part that is only dots.
    .regex(
      /^(?!\.+$)[\x21-\x7e]{1,200}$/,
      'must be 1 to 200 visible ASCII characters, and not only dots',
    )
    .optional()
    .describe('A job that the project already has under this id is returned, and none is added'),
  payloadJson: z
    .string()
    .refine(
      (text) => Buffer.byteLength(text) <= MAX_PAYLOAD_KIB * 1024,
      `must be at most ${MAX_PAYLOAD_KIB} KiB. Pass a reference to larger data`,
    )
    .refine((text) => parseJson(text) !== undefined, 'must be JSON, such as {"to": "ada"}')
    .optional()
    .describe('The payload as JSON text. The default is `{}`'),
});

const taskItem = z.object({
  task: z.string(),
  rule: z.string(),
  lastStartedAt: z.date().nullable(),
  lastOutcome: z.enum(RUN_OUTCOMES).nullable(),
  exitCode: z.int().nullable(),
  failure: z.string().nullable().describe('How it last failed, until a run succeeds'),
  nextRunAt: z.date().nullable().describe('When it is next due. Null while the project is paused'),
  nextTimes: z.array(z.date()).describe("The rule's next three times"),
});

export const projectItem = z.object({
  name: z.string(),
  directory: z.string(),
  host: z.string(),
  state: z.enum(['active', 'paused', 'no-executor', 'broken']),
  paused: z.boolean(),
  file: z.string().nullable().describe('Null for the built-in default'),
  problem: z.string().nullable().describe('Why its file cannot be used'),
  readAt: z.date().nullable().describe('When the file was last read'),
  skippedTicks: z.int().describe('Ticks that found its last schedule run still under way'),
  createdAt: z.date(),
  tasks: z.array(taskItem),
});

export const projectRunItem = z.object({
  id: z.string(),
  project: z.string(),
  task: z.string().nullable(),
  jobId: z.string().nullable().describe('Set, in place of `task`, for an attempt at a job'),
  outcome: z.enum(RUN_OUTCOMES),
  startedAt: z.date(),
  durationMs: z.int().nullable(),
  exitCode: z.int().nullable().describe('128 + n after signal n'),
  detail: z.string().nullable().describe('How it ended, in words'),
  output: z.string().describe('The end of standard output and standard error, as written'),
  outputTruncated: z.boolean(),
});

export const projectJobItem = z.object({
  id: z.string(),
  project: z.string(),
  type: z.string(),
  state: z.enum(JOB_STATES),
  attempts: z.int(),
  lastError: z.string().nullable(),
  createdAt: z.date(),
  dueAt: z.date().describe('A queued job runs at the first tick after this'),
  finishedAt: z.date().nullable(),
});

export const projectJobDetail = projectJobItem.extend({
  payloadJson: z.string().describe('As text, so that no number loses a digit'),
});

export type NewJob = z.infer<typeof newJob>;
export type ProjectItem = z.infer<typeof projectItem>;
export type ProjectRunItem = z.infer<typeof projectRunItem>;
export type ProjectJobItem = z.infer<typeof projectJobItem>;
export type ProjectJobDetail = z.infer<typeof projectJobDetail>;

export const projectRunFilter = z.object({
  task: word,
  jobId: word,
  outcome: oneOf(RUN_OUTCOMES),
});
export type ProjectRunFilter = z.output<typeof projectRunFilter>;

export const projectJobFilter = z.object({
  state: oneOf(JOB_STATES),
  type: word,
});
export type ProjectJobFilter = z.output<typeof projectJobFilter>;
