import { z } from 'zod';
import {
  MAX_COMMENT_CHARS,
  MAX_EVENTS,
  WAKE_KINDS,
} from '../../../../core/bot-queue/rules/wake.js';
import { field, pullRequestItem } from '../../../../core/state/items.js';

// What the admin API shows of named bots, and to them.

const { text, time } = field;

export const MAX_STEPS = 1000;
export const MAX_STEP_KEY_CHARS = 200;
export const MAX_STEP_BYTES = 64 * 1024;
export const MAX_NOTE_CHARS = 1000;
export const MAX_WAIT_MS = 30_000;
export const BOT_STATES = ['ok', 'paused', 'failing', 'stalled', 'looping'] as const;

export const botPullRequest = pullRequestItem.extend({
  body: text,
  baseSha: text,
  requestedReviewers: z.array(z.string()).describe('Logins. Teams are left out'),
  owner: text,
  repo: text,
  installationId: text,
});

const check = z.object({
  kind: z.enum(['check_run', 'status']),
  id: z.string(),
  name: text.describe("A status's context"),
  status: text.describe('A status is `pending` or `completed`'),
  conclusion: text.describe('For a completed status: `success`, `failure` or `error`'),
  passed: z.boolean().describe('For `success`, `neutral` and `skipped`, as GitHub counts them'),
  url: text,
  app: text.describe("The App's slug, or the login that made a status"),
});

const review = z.object({
  id: z.string(),
  author: text,
  state: text.describe('`approved`, `changes_requested`, `dismissed` or `commented`'),
  commitId: text,
});

const event = z.object({
  event: z.string(),
  action: text,
  sender: text,
  guid: z.string(),
  comment: text.describe(`The first ${MAX_COMMENT_CHARS} characters of a comment or a review`),
  commentCut: z.boolean(),
});

export const pullRequestState = z.object({
  pullRequest: botPullRequest,
  checks: z.array(check).describe("The head commit's check runs and commit statuses"),
  reviews: z.array(review).describe("Each reviewer's standing verdict, if it counts"),
  otherReviews: z.array(review.extend({ reason: z.string() })).describe('Those that do not count'),
  complete: z.boolean().describe('False while a gap in what we have seen of it is known'),
});

export const botClaim = pullRequestState.extend({
  id: z.string().describe("The pull request's"),
  claimToken: z.string(),
  leaseMs: z.int(),
  events: z
    .array(event)
    .describe(`What woke it since its last success: the last ${MAX_EVENTS}, oldest first`),
  eventsCut: z.boolean(),
  failures: z.int().describe('In a row, on this pull request'),
  alone: z.boolean().describe('It may have killed a process, so run nothing beside it'),
  stepKeys: z.array(z.string()).describe('The steps that have a stored result'),
  githubApiUrl: z.string(),
});

export const botItem = z.object({
  name: z.string(),
  state: z.enum(BOT_STATES).describe('`failing`, `stalled` and `looping` make health degraded'),
  detail: text,
  paused: z.boolean(),
  permissions: z.record(z.string(), z.string()),
  allowedRepositories: z
    .array(z.string())
    .nullable()
    .describe('From `bots add` or `bots update`, under their present names. Null is all'),
  repositories: z.array(z.string()).nullable().describe('Those that it works on. Null is all'),
  wakeOn: z.array(z.enum(WAKE_KINDS)).describe('What any of its processes asks for'),
  onePerRepository: z.boolean(),
  backlog: z.int().describe('Pull requests that are due'),
  waitingSince: time.describe('Of the one that has been due for longest'),
  running: z.int(),
  failures: z.int().describe('Pull requests whose last call failed'),
  lastError: text,
  lastContactAt: time,
  lastSuccessAt: time,
});

export const botToken = z.object({
  name: z.string(),
  token: z.string().describe('Shown only now'),
  previousTokenUntil: time,
});

export type PullRequestState = z.infer<typeof pullRequestState>;
export type BotClaim = z.infer<typeof botClaim>;
export type BotItem = z.infer<typeof botItem>;
export type BotToken = z.infer<typeof botToken>;

/** What each action does, as help and as the API's summary. */
export const BOT_ACTIONS = {
  pause: 'hand a bot nothing more; its work waits',
  resume: "end a bot's pause",
  wake: 'make each of its open pull requests due now, also those that back off or were given up',
};
export type BotAction = keyof typeof BOT_ACTIONS;

export function describeAction(action: BotAction, { name, paused, backlog }: BotItem): string {
  const state = action === 'wake' ? (paused ? 'woken, but paused' : 'woken') : `${action}d`;
  return `${name} is ${state}. Pull requests that are due: ${backlog}.`;
}

export const TOO_LARGE = `it is over ${MAX_STEP_BYTES} bytes of JSON`;

export const unstoredResult = (key: string, why: string) =>
  `The step "${key}" ran, but its result could not be stored: ${why}. It does not run again, and throws this instead. Return only what you need, and catch this error or use a new key.`;
