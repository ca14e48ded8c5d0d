import { idleItem, type ClaimItem, type IdleFilter } from '../contracts/pull-request-queue.js';
import {
  pullRequestItem,
  type PullRequestFilter,
  type PullRequestItem,
} from '../contracts/pull-requests.js';
import { one, page } from './answers.js';
import { claims } from './claims.js';
import { collection, type ListOptions } from './collection.js';
import { requireHandler, runHandlerLoop, type HandlerLoopOptions } from './handler-loop.js';
import type { Request } from './request.js';

/**
 * To return is to finish the pull request, and to throw is to give it back. `signal` aborts when
 * the loop stops or the lease is lost. A handler that gives up then must throw.
 */
export type Handler = (pullRequest: ClaimItem, context: { signal: AbortSignal }) => unknown;

export interface HandleOptions extends HandlerLoopOptions<ClaimItem> {
  /** Takes only the pull requests of this `owner/name` or id. */
  repository?: string;
}

const NAME = 'pull-requests';

export function pullRequests(request: Request) {
  const schemas = { item: pullRequestItem, detail: pullRequestItem };
  const claiming = claims(request);
  return {
    ...collection<PullRequestFilter, PullRequestItem>(request, NAME, schemas),
    ...claiming,
    /** Makes a pull request wait for the bot again, and resets its idle retry count. */
    reRequest: (id: string) =>
      request({ method: 'POST', path: [NAME, id, 're-request'], read: one(pullRequestItem) }),
    /** One page of the idle pull requests, in the order in which they are retried. */
    idle: (options?: ListOptions<IdleFilter>) =>
      request({ path: [NAME, 'idle'], query: options, read: page(idleItem) }),
    /**
     * Claims pull requests and calls `handler` for each, until the signal aborts. It waits out an
     * outage, and rejects only for what waiting cannot fix, such as a wrong token.
     */
    async handle(handler: Handler, options: HandleOptions = {}): Promise<void> {
      requireHandler(handler);
      await runHandlerLoop<ClaimItem, ClaimItem, unknown>(
        {
          claim: (limit) => claiming.claim({ limit, repository: options.repository }),
          subjectOf: (claim) => claim,
          // The handler may change its argument.
          handle: async (claim, { signal }) => await handler({ ...claim }, { signal }),
          renew: claiming.renew,
          finish: (claim) => claiming.finish(claim),
          release: (claim, failure) =>
            claiming.release(claim, { delay: failure ? undefined : '0s' }),
        },
        options,
      );
    },
  };
}
