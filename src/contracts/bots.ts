import { z } from 'zod';
import { always, field } from './fields.js';
import { STATES, SUBJECT_KINDS, type StateOf, type SubjectKindName } from './subjects.js';
import { refusal } from './wishes.js';

// What the admin API shows of named bots, and to them.

const { text, time } = field;

export const WAKE_KINDS = ['pull_request', 'checks', 'reviews', 'comments', 'base'] as const;
export type WakeKind = (typeof WAKE_KINDS)[number];

/** How many events a bot is given for one subject, and how much of a comment. */
export const MAX_EVENTS = 100;
export const MAX_COMMENT_CHARS = 4000;

export const MAX_STEPS = 1000;
export const MAX_STEP_KEY_CHARS = 200;
export const MAX_STEP_BYTES = 64 * 1024;
export const MAX_NOTE_CHARS = 1000;
export const MAX_WAIT_MS = 30_000;
export const BOT_STATES = [
  'ok',
  'paused',
  'not-connected',
  'failing',
  'stalled',
  'looping',
  'refused',
] as const;

const event = z.object({
  event: z.string(),
  action: text,
  sender: text,
  guid: z.string(),
  comment: text.describe(`The first ${MAX_COMMENT_CHARS} characters of a comment or a review`),
  commentCut: z.boolean(),
});

export const COMMAND_PERMISSIONS = [
  'read',
  'triage',
  'write',
  'maintain',
  'admin',
  'author',
] as const;
/** The least permission for each command, by its name without the slash. */
export type Commands = Record<string, (typeof COMMAND_PERMISSIONS)[number]>;

const command = z.object({
  id: z.string().describe("Its comment's id, and its place in that comment"),
  name: z.string(),
  args: z.string().describe('The rest of its line'),
  author: always(text),
  createdAt: always(time),
  isNew: z.boolean().describe('Until a call that saw it has succeeded'),
});

export const claimFields = z.object({
  now: z.date().describe('When it was claimed, by the clock that `wakeAt` goes by'),
  id: z.string().describe("The subject's"),
  dryRun: z
    .boolean()
    .describe('If so, change nothing: its wishes are not sent, and its token only reads'),
  claimToken: z.string(),
  leaseMs: z.int(),
  events: z
    .array(event)
    .describe(`What woke it since its last success: the last ${MAX_EVENTS}, oldest first`),
  eventsCut: z.boolean(),
  commands: z.array(command).describe('All that the option `commands` names, oldest first'),
  refused: z.array(refusal).describe('The wishes that GitHub has refused'),
  failures: z.int().describe('In a row, on this subject'),
  alone: z.boolean().describe('It may have killed a process, so run nothing beside it'),
  stepKeys: z.array(z.string()).describe('The steps that have a stored result'),
  githubApiUrl: z.string(),
});

const claimOf = (kind: SubjectKindName) =>
  claimFields.extend({ kind: z.literal(kind), ...(STATES[kind].shape as object) });

export const botClaim = z.discriminatedUnion(
  'kind',
  SUBJECT_KINDS.map(claimOf) as [ReturnType<typeof claimOf>],
) as unknown as z.ZodType<BotClaim>;

export const botItem = z.object({
  name: z.string(),
  state: z
    .enum(BOT_STATES)
    .describe('All but `ok`, `paused` and `not-connected` make health degraded'),
  detail: text,
  paused: z.boolean(),
  dryRun: z.boolean().describe('It sees everything, and changes nothing at GitHub'),
  permissions: z.record(z.string(), z.string()),
  allowedRepositories: z
    .array(z.string())
    .nullable()
    .describe('From `bots add` or `bots update`, under their present names. Null is all'),
  repositories: z.array(z.string()).nullable().describe('Those that it works on. Null is all'),
  on: z
    .array(z.enum(SUBJECT_KINDS))
    .describe('The kinds of subject that any of its processes asks for'),
  wakeOn: z.array(z.enum(WAKE_KINDS)).describe('What any of its processes asks for'),
  onePerRepository: z.boolean(),
  backlog: z.int().describe('Subjects that are due'),
  waitingSince: time.describe('Of the one that has been due for longest'),
  running: z.int(),
  unsent: z.int().describe('Wishes that wait to be sent'),
  failures: z.int().describe('Subjects whose last call failed'),
  lastError: text.describe('Of the one of those that failed last'),
  lastContactAt: time,
  lastSuccessAt: time,
});

export const botToken = z.object({
  name: z.string(),
  token: z.string().describe('Shown only now'),
  previousTokenUntil: time,
});

export const addedBot = botToken.extend({
  startsWith: z
    .record(z.enum(SUBJECT_KINDS), z.int())
    .describe('How many subjects of each kind, if it takes that'),
});

export type BotClaim<Kind extends SubjectKindName = SubjectKindName> = z.infer<typeof claimFields> &
  { [Each in Kind]: { kind: Each } & StateOf<Each> }[Kind];
export type BotItem = z.infer<typeof botItem>;
export type BotToken = z.infer<typeof botToken>;

/** What each action does, as help and as the API's summary. */
export const BOT_ACTIONS = {
  pause: 'hand a bot nothing more; its work waits',
  resume: "end a bot's pause",
  wake: 'make one subject or each of its open ones due now, also those that back off or were given up',
};
export type BotAction = keyof typeof BOT_ACTIONS;

export const TOO_LARGE = `it is over ${MAX_STEP_BYTES} bytes of JSON`;

export const unstoredResult = (key: string, why: string) =>
  `The step "${key}" ran, but its result could not be stored: ${why}. It does not run again, and throws this instead. Return only what you need, and catch this error or use a new key.`;

export type BotEvent = z.infer<typeof event>;
export type BotCommand = z.infer<typeof command>;
