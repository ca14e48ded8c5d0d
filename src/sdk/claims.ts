import { pullRequestItem, type PullRequestItem } from '../core/state/items.js';
import type { Claim, ClaimRequest } from '../features/bots/claims/store.js';
import { claimItem, type ClaimItem } from '../features/bots/rules/items.js';
import { one, page } from './answers.js';
import type { Request } from './request.js';

/** A token that no longer holds its pull request gets an `ApiError` with the status 409. */
export interface Claims {
  /** Leases up to `limit` waiting pull requests, one by default, the oldest `updatedAt` first. */
  claim: (options?: Partial<ClaimRequest>) => Promise<ClaimItem[]>;
  /** Starts the lease anew. */
  renew: (claim: Claim) => Promise<ClaimItem>;
  /** Sets `PROCESSED`, unless an event came meanwhile. It is safe to repeat. */
  finish: (claim: Claim) => Promise<PullRequestItem>;
  /** Gives the row back. Without a `delay`, such as `5m`, that is a failure and is backed off. */
  release: (claim: Claim, options?: { delay?: string }) => Promise<PullRequestItem>;
}

export function claims(request: Request): Claims {
  const call = (action: string, { id, claimToken }: Claim, more?: object) => ({
    method: 'POST' as const,
    path: ['pull-requests', id, action],
    body: { ...more, claimToken },
  });
  return {
    async claim(body) {
      const path = ['pull-requests', 'claim'];
      return (await request({ method: 'POST', path, body, read: page(claimItem) })).items;
    },
    renew: (claim) => request({ ...call('renew', claim), read: one(claimItem) }),
    finish: (claim) => request({ ...call('finish', claim), read: one(pullRequestItem) }),
    release: (claim, options) =>
      request({ ...call('release', claim, options), read: one(pullRequestItem) }),
  };
}
