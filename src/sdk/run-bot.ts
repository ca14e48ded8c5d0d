import type { Octokit } from '@octokit/rest';
import { z } from 'zod';
import {
  botClaim,
  MAX_NOTE_CHARS,
  type BotClaim,
  type Commands,
  type WakeKind,
} from '../contracts/bots.js';
import { type ReportedEntry } from '../contracts/calls.js';
import { readAction, READS } from '../contracts/reads.js';
import {
  stateIn,
  STATES,
  subjectField,
  type StateOf,
  type SubjectKindName,
} from '../contracts/subjects.js';
import { DAY, DURATION_EXAMPLES, MINUTE, parseDuration, SECOND } from '../platform/duration.js';
import { UsageError } from '../platform/errors.js';
import { valueWithoutTokens, withoutTokens } from '../platform/text/tokens.js';
import { one, page } from './answers.js';
import { createBatcher } from './batch.js';
import {
  createStep,
  readResult,
  type BotContext,
  type BotHandler,
  type StepOutcome,
} from './bot-context.js';
import { authorizeOctokit } from './bot-octokit.js';
import { createReads } from './bot-reads.js';
import {
  requireHandler,
  runHandlerLoop,
  type Call,
  type HandlerLoopOptions,
} from './handler-loop.js';
import { recordRequests, trackSteps } from './record-requests.js';
import { ApiError, type Request } from './request.js';
import { describeThrown, failureOf } from './thrown.js';

/** The first field of a kind's state, such as `pullRequest`. */
type SubjectOf<Kind extends SubjectKindName> = {
  [Each in Kind]: StateOf<Each>[keyof StateOf<Each> & ReturnType<typeof subjectField>];
}[Kind];

export interface BotOptions<
  Kind extends SubjectKindName = 'pull_request',
> extends HandlerLoopOptions<SubjectOf<Kind>> {
  /** The kinds of subject that the handler is called with. The default is `pull_request`. */
  on?: Kind | readonly Kind[];
  /** When each repository is woken, such as `'0 3 * * *'`. A missed time runs once. */
  cron?: string;
  /** For `cron`. The default is UTC. */
  timezone?: string;
  /** Those that this process takes, as `owner/name` or `owner/*`. They must be in the bot's scope. */
  repositories?: string[];
  /** At most one handler runs in each repository, over all processes. */
  onePerRepository?: boolean;
  /** The default is all but `base`, a push to the pull request's base branch. */
  wakeOn?: WakeKind[];
  /** The slash commands that the handler gets, each with the least permission that may give it. */
  commands?: Commands;
  /** For `octokit`, where Hookwarden has no App or the bot has no permissions. */
  githubToken?: string;
  /** After this long the signal aborts, and the call has failed. The default is `'10m'`. */
  timeout?: string;
  /** Of your code, such as a commit. The record of each call has it. */
  version?: string;
}

const OPTIONS = [
  'on',
  'cron',
  'timezone',
  'repositories',
  'concurrency',
  'onePerRepository',
  'wakeOn',
  'commands',
  'signal',
  'githubToken',
  'timeout',
  'onError',
  'pollIntervalMs',
  'version',
];

/** `hookwarden bots replay` sets it on `globalThis`, since the module that it loads may have another copy of the SDK. */
export const IS_REPLAY = Symbol.for('hookwarden.replay');

/** Shorter than the idle limit of most proxies. */
const WAIT_MS = 20 * SECOND;
const readClaims = page(botClaim);

export async function runBot(
  request: Request,
  name: string,
  options: BotOptions<SubjectKindName>,
  handler: BotHandler<SubjectKindName>,
): Promise<void> {
  requireHandler(handler);
  if (IS_REPLAY in globalThis)
    throw new UsageError(
      'It starts its bot when it is loaded. Put `if (isMain(import.meta))` before `bots.run`.',
    );
  const unknown = Object.keys(options).find((option) => !OPTIONS.includes(option));
  if (unknown !== undefined)
    throw new UsageError(`bots.run has no option ${unknown}. It takes ${OPTIONS.join(', ')}.`);
  const {
    repositories,
    wakeOn,
    onePerRepository,
    commands,
    githubToken,
    version,
    timeout = '10m',
  } = options;
  const timeoutMs = (typeof timeout === 'string' && parseDuration(timeout)) || 0;
  if (timeoutMs === 0 || timeoutMs > 7 * DAY)
    throw new UsageError(
      `timeout must be a duration of up to 7d, with a unit, as in ${DURATION_EXAMPLES}.`,
    );
  const registered = {
    repositories,
    wakeOn,
    onePerRepository,
    commands,
    on: options.on && [options.on].flat(),
    cron: options.cron,
    timezone: options.timezone,
  };
  const { Octokit } = await import('@octokit/rest');

  // Answers that hold no time need no schema. The type says what they have.
  const post = <Answer>(
    { id, claimToken }: Pick<BotClaim, 'id' | 'claimToken'>,
    action: string,
    more?: object,
    read = JSON.parse as (text: string) => Answer,
    minTimeoutMs = 0,
  ) =>
    request({
      method: 'POST',
      path: ['bots', name, 'claims', id, action],
      body: { ...more, claimToken },
      read,
      minTimeoutMs,
    });

  function batched(action: string) {
    const path = ['bots', name, 'batch', action];
    const send = createBatcher(
      (items) =>
        request({
          method: 'POST',
          path,
          body: { items },
          read: JSON.parse as (text: string) => { done: string[] },
        }),
      ({ id, claimToken, ...more }) => post({ id, claimToken }, action, more),
    );
    return ({ id, claimToken }: BotClaim, more: object) => send({ ...more, id, claimToken });
  }
  const [storeStep, finish] = [batched('store-step'), batched('finish')];

  const tokens = new Set(githubToken ? [githubToken] : []);

  function createContext(claim: BotClaim, call: Call) {
    const { kind, now, events, eventsCut, failures, dryRun } = claim;
    let octokit: Octokit | undefined;
    const steps = trackSteps();
    // What happened matters more to the handler than its record.
    const record = (entry: ReportedEntry) =>
      call
        .persist(() => post(claim, 'record', { entry: valueWithoutTokens(entry, tokens) }))
        .catch(() => undefined);
    return {
      ...stateIn(kind, claim),
      ...{ kind, now, events, eventsCut, failures, dryRun },
      commands: claim.commands,
      refused: claim.refused,
      ...createReads(async (read, input) => {
        call.lease.check();
        const answer = one(z.object({ value: READS[read].output }));
        return (await post(claim, readAction(read), input, answer, 2 * MINUTE)).value as never;
      }),
      signal: call.signal,
      async refresh() {
        call.lease.check();
        return post(claim, 'refresh', {}, one<unknown>(STATES[kind]), 2 * MINUTE);
      },
      step: createStep({
        keys: claim.stepKeys,
        check: () => call.lease.check(),
        read: (key) => post<StepOutcome>(claim, 'get-step', { key }),
        perform: (key, work) =>
          steps
            .run(work, () => record({ type: 'inner-step', key }))
            .catch(async (error: unknown) => {
              await record({ type: 'failed-step', key, error: failureOf(error) });
              throw error;
            }),
        async write(key, outcome) {
          // The work is done, so an outage is waited out: giving up would have it done again.
          const store = () =>
            outcome.error === undefined
              ? storeStep(claim, { key, ...outcome })
              : post(claim, 'store-step', { key, ...outcome });
          if (!(await call.persist(store))) call.signal.throwIfAborted();
        },
      }),
      get octokit() {
        if (octokit) return octokit;
        octokit = authorizeOctokit(new Octokit({ baseUrl: claim.githubApiUrl }), {
          post: (action, body, minTimeoutMs) => post(claim, action, body, undefined, minTimeoutMs),
          check: () => call.lease.check(),
          ...{ githubToken, dryRun, tokens },
        });
        return recordRequests(octokit, record, steps.start());
      },
    };
  }

  await runHandlerLoop(
    {
      open: () =>
        request({
          method: 'POST',
          path: ['bots', name, 'register'],
          body: registered,
          read: String,
          minTimeoutMs: 2 * MINUTE,
        }),
      waits: true,
      timeoutMs,
      runsAlone: ({ alone }: BotClaim) => alone,
      async claim(limit, signal) {
        const call = {
          path: ['bots', name, 'claim'],
          body: { limit, waitMs: WAIT_MS, options: registered, version },
          minTimeoutMs: WAIT_MS + 10 * SECOND,
        };
        try {
          return (await request({ ...call, method: 'POST', signal, read: readClaims })).items;
        } catch (error) {
          if (signal.aborted) return [];
          throw error;
        }
      },
      subjectOf: (claim) => claim[subjectField(claim.kind) as never],
      handle: async (claim, call) =>
        readResult(await handler(createContext(claim, call) as BotContext<SubjectKindName>)),
      renew: (claim) => post<{ leaseMs: number }>(claim, 'renew'),
      finish: (claim, { note, ...more }) =>
        finish(claim, {
          note: note && withoutTokens(note, tokens).slice(0, MAX_NOTE_CHARS),
          ...more,
        }).catch(async (error: unknown) => {
          if (!(error instanceof ApiError) || error.status !== 413) throw error;
          const tooLarge = new UsageError(
            'The handler wants over 1 MiB of text at once. Shorten its comments and checks.',
          );
          await post(claim, 'release', { error: tooLarge.message, interrupted: true });
          throw tooLarge;
        }),
      release: (claim, failure) =>
        post(
          claim,
          'release',
          failure &&
            valueWithoutTokens(
              {
                error: describeThrown(failure.error),
                stack:
                  failure.error instanceof Error
                    ? failure.error.stack?.match(/^ {4}at .*/gm)?.join('\n')
                    : undefined,
                interrupted: failure.isInterrupted,
              },
              tokens,
            ),
        ),
    },
    options,
  );
}
