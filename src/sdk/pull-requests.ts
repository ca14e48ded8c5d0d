import { pullRequestItem, type PullRequestItem } from '../core/state/items.js';
import type { PullRequestFilter } from '../core/state/tables/pull-requests.js';
import type { IdleFilter } from '../features/bots/idle/store.js';
import { idleItem, type IdleItem } from '../features/bots/rules/items.js';
import type { Page } from '../platform/postgres/page.js';
import { one, page } from './answers.js';
import { claims, type Claims } from './claims.js';
import { collection, type Collection, type ListOptions } from './collection.js';
import { runHandlerLoop, type HandleOptions, type Handler } from './handler-loop.js';
import type { Request } from './request.js';

export interface PullRequests extends Collection<PullRequestFilter, PullRequestItem>, Claims {
  /** Makes a pull request wait for the bot again, and resets its idle retry count. */
  reRequest: (id: string) => Promise<PullRequestItem>;
  /** One page of the idle pull requests, in the order in which they are retried. */
  idle: (options?: ListOptions<IdleFilter>) => Promise<Page<IdleItem>>;
  /**
   * Claims pull requests and calls `handler` for each, until the signal aborts. It waits out an
   * outage, and rejects only for what waiting cannot mend, such as a wrong token.
   */
  handle: (handler: Handler, options?: HandleOptions) => Promise<void>;
}

const NAME = 'pull-requests';

export function pullRequests(request: Request): PullRequests {
  const claiming = claims(request);
  return {
    ...collection(request, NAME, { item: pullRequestItem, detail: pullRequestItem }),
    ...claiming,
    reRequest: (id) =>
      request({ method: 'POST', path: [NAME, id, 're-request'], read: one(pullRequestItem) }),
    idle: (query) => request({ path: [NAME, 'idle'], query, read: page(idleItem) }),
    handle: (handler, options) => runHandlerLoop(claiming, handler, options),
  };
}
