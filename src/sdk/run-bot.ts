import type { Octokit } from '@octokit/rest';
import type { WakeKind } from '../core/bot-queue/rules/wake.js';
import {
  botClaim,
  MAX_NOTE_CHARS,
  pullRequestState,
  type BotClaim,
} from '../features/bots/named/rules/items.js';
import { MINUTE, SECOND } from '../platform/duration.js';
import { describeError, UsageError } from '../platform/errors.js';
import { retryWhileTokenIsNew } from '../platform/github/new-token.js';
import { one, page } from './answers.js';
import { createBatcher } from './batch.js';
import { createStep, readResult, type BotContext, type BotHandler } from './bot-context.js';
import {
  requireHandler,
  runHandlerLoop,
  type Call,
  type HandlerLoopOptions,
} from './handler-loop.js';
import { ApiError, type Request } from './request.js';

export interface BotOptions extends HandlerLoopOptions<BotClaim['pullRequest']> {
  /** Each as `owner/name`. They can only narrow the scope that `bots add` gave. */
  repositories?: string[];
  /** At most one handler runs in each repository, over all processes. */
  onePerRepository?: boolean;
  /** The default is all but `base`, a push to the pull request's base branch. */
  wakeOn?: WakeKind[];
  /** For `octokit`, where Hookwarden has no App or the bot has no permissions. */
  githubToken?: string;
}

const OPTIONS = [
  'repositories',
  'concurrency',
  'onePerRepository',
  'wakeOn',
  'signal',
  'githubToken',
  'onError',
  'pollIntervalMs',
];
/** Shorter than the idle limit of most proxies. */
const WAIT_MS = 20 * SECOND;
const readClaims = page(botClaim);

export async function runBot(
  request: Request,
  name: string,
  options: BotOptions,
  handler: BotHandler,
): Promise<void> {
  requireHandler(handler);
  const unknown = Object.keys(options).find((option) => !OPTIONS.includes(option));
  if (unknown !== undefined)
    throw new UsageError(`bots.run has no option ${unknown}. It takes ${OPTIONS.join(', ')}.`);
  const { repositories, wakeOn, onePerRepository, githubToken } = options;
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

  function createOctokit(claim: BotClaim, { lease }: Call): Octokit {
    let known: { token: Promise<string>; untilMs: number } | undefined;
    let issuedAtMs: number | undefined;
    const fetchToken = () =>
      post<{ token: string; usableForMs: number }>(
        claim,
        'github-token',
        {},
        undefined,
        MINUTE,
      ).then(
        ({ token, usableForMs }) => {
          if (known) known.untilMs = Date.now() + usableForMs;
          // At the latest: the server may have had it for longer.
          issuedAtMs = Date.now();
          return token;
        },
        (error: unknown) => {
          if (error instanceof ApiError && error.status === 422 && githubToken) return githubToken;
          known = undefined;
          throw error;
        },
      );
    const octokit = new Octokit({ baseUrl: claim.githubApiUrl });
    octokit.hook.wrap('request', async (send, options) => {
      lease.check();
      if (!known || Date.now() >= known.untilMs) known = { token: fetchToken(), untilMs: Infinity };
      options.headers.authorization = `Bearer ${await known.token}`;
      return retryWhileTokenIsNew(issuedAtMs, () => {
        lease.check();
        return send(options);
      });
    });
    return octokit;
  }

  function createContext(claim: BotClaim, call: Call): BotContext {
    const { pullRequest, checks, reviews, complete, events, eventsCut, failures } = claim;
    let octokit: Octokit | undefined;
    return {
      pullRequest: { ...pullRequest },
      checks,
      reviews,
      complete,
      events,
      eventsCut,
      failures,
      signal: call.signal,
      async refresh() {
        call.lease.check();
        return post(claim, 'refresh', {}, one(pullRequestState), 2 * MINUTE);
      },
      step: createStep({
        keys: claim.stepKeys,
        check: () => call.lease.check(),
        read: async (key) => (await post<{ result?: unknown }>(claim, 'get-step', { key })).result,
        async write(key, result) {
          // The work is done, so an outage is waited out: giving up would have it done again.
          if (!(await call.persist(() => storeStep(claim, { key, result }))))
            call.signal.throwIfAborted();
        },
      }),
      get octokit() {
        return (octokit ??= createOctokit(claim, call));
      },
    };
  }

  await runHandlerLoop(
    {
      open: () =>
        request({
          method: 'POST',
          path: ['bots', name, 'register'],
          body: { repositories, wakeOn, onePerRepository },
          read: String,
          minTimeoutMs: 2 * MINUTE,
        }),
      waits: true,
      async claim(limit, signal) {
        const call = {
          path: ['bots', name, 'claim'],
          body: { limit, waitMs: WAIT_MS },
          minTimeoutMs: WAIT_MS + 10 * SECOND,
        };
        try {
          return (await request({ ...call, method: 'POST', signal, read: readClaims })).items;
        } catch (error) {
          if (signal.aborted) return [];
          throw error;
        }
      },
      subjectOf: ({ pullRequest }) => pullRequest,
      handle: async (claim, call) => readResult(await handler(createContext(claim, call))),
      renew: (claim) => post<{ leaseMs: number }>(claim, 'renew'),
      finish: (claim, { note, wakeAt }) =>
        finish(claim, { note: note?.slice(0, MAX_NOTE_CHARS), wakeAt }),
      release: (claim, failure) =>
        post(claim, 'release', failure && { error: describeError(failure.error) }),
    },
    options,
  );
}
