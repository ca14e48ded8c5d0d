import { claimItem, type Claim, type ClaimRequest } from '../contracts/pull-request-queue.js';
import { pullRequestItem } from '../contracts/pull-requests.js';
import { one, page } from './answers.js';
import type { Request } from './request.js';

/** A token that no longer holds its pull request gets an `ApiError` with the status 409. */
export function claims(request: Request) {
  const call = (action: string, { id, claimToken }: Claim, more?: object) => ({
    method: 'POST' as const,
    path: ['pull-requests', id, action],
    body: { ...more, claimToken },
  });
  return {
    /** Leases up to `limit` waiting pull requests, one by default, the oldest `updatedAt` first. */
    claim: async (options?: Partial<ClaimRequest>) => {
      const path = ['pull-requests', 'claim'];
      return (await request({ method: 'POST', path, body: options, read: page(claimItem) })).items;
    },
    /** Starts the lease anew. */
    renew: (claim: Claim) => request({ ...call('renew', claim), read: one(claimItem) }),
    /** Sets `PROCESSED`, unless an event came meanwhile. It is safe to repeat. */
    finish: (claim: Claim) => request({ ...call('finish', claim), read: one(pullRequestItem) }),
    /** Gives the row back. Without a `delay`, such as `5m`, that is a failure and is backed off. */
    release: (claim: Claim, options?: { delay?: string }) =>
      request({ ...call('release', claim, options), read: one(pullRequestItem) }),
  };
}
