import { z } from 'zod';
import { oneOf, repository } from '../platform/http/parameters.js';
import { searchFilters } from './fields.js';
import { pullRequestItem } from './pull-requests.js';

// What the admin API shows a bot, beyond the plain pull request.

export const IDLE_STATUSES = ['DUE', 'WAITING', 'GAVE_UP'] as const;

export const claimItem = pullRequestItem.extend({
  claimToken: z.string().describe('Needed to finish, renew or release this claim'),
  claimedAs: pullRequestItem.shape.processingState
    .exclude(['PROCESSING', 'PROCESSED'])
    .describe('Why the row was waiting'),
  leaseExpiresAt: z.date(),
  leaseMs: z.int().describe("The lease's length, for a caller whose clock differs from ours"),
});

export const idleItem = pullRequestItem
  .pick({
    id: true,
    sequence: true,
    repositoryId: true,
    repository: true,
    number: true,
    title: true,
    url: true,
    updatedAt: true,
    idleRetryCount: true,
  })
  .extend({
    idleStatus: z.enum(IDLE_STATUSES),
    waitingUntil: z.date().nullable().describe('When a `WAITING` one is due'),
    repositoryIdleRank: z.int().describe("Its place among the repository's idle ones, from 1"),
    repositoryLastPullRequestUpdate: z
      .date()
      .describe("The newest `updatedAt` of the repository's pull requests, in any state"),
    repositoryPrivate: z.boolean().nullable().describe('Null where the repository has no row'),
  });

export type ClaimItem = z.infer<typeof claimItem>;
export type IdleItem = z.infer<typeof idleItem>;

export interface ClaimRequest {
  limit: number;
  repository?: string;
}

export interface Claim {
  id: string;
  claimToken: string;
}

export const idleFilter = z.object({
  q: searchFilters.q,
  repository,
  idleStatus: oneOf(IDLE_STATUSES),
});
export type IdleFilter = z.output<typeof idleFilter>;
