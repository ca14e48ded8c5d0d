import { pullRequestItem, type PullRequestItem } from '../core/state/items.js';
import type { PullRequestFilter } from '../core/state/tables/pull-requests.js';
import type { IdleFilter } from '../features/bots/idle/store.js';
import { idleItem } from '../features/bots/rules/items.js';
import { one, page } from './answers.js';
import { claims } from './claims.js';
import { collection, type ListOptions } from './collection.js';
import { runHandlerLoop, type HandleOptions, type Handler } from './handler-loop.js';
import type { Request } from './request.js';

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
    handle: (handler: Handler, options?: HandleOptions) =>
      runHandlerLoop(claiming, handler, options),
  };
}
