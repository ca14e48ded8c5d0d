import { z } from 'zod';
import { MAX_CLAIM_LIMIT, withToken } from '../../../contracts/claims.js';
import { claimItem, type Claim } from '../../../contracts/pull-request-queue.js';
import { pullRequestItem } from '../../../contracts/pull-requests.js';
import type { AdminParts } from '../../../core/feature.js';
import { pullRequestList } from '../../../core/state/tables/pull-requests.js';
import type { Api } from '../../../platform/http/api.js';
import { byId, repository } from '../../../platform/http/parameters.js';
import { notFound, Problem } from '../../../platform/http/problem.js';
import { pageOf } from '../../../platform/http/schemas.js';
import { duration } from '../../../platform/settings/fields.js';
import {
  claimPullRequests,
  explainRefusal,
  finishClaim,
  releaseClaim,
  renewClaim,
  reRequestPullRequest,
  type ClaimEnd,
  type Refusal,
} from './store.js';

export function claimsRoutes(api: Api, { db, config }: AdminParts): void {
  const { lease, backoff } = config.settings.claims;

  /** A call that already took effect, and whose answer may have been lost, gets the row as it is. */
  async function repeatOrRefuse(claim: Claim, call: ClaimEnd) {
    const refusal = await explainRefusal(db, claim);
    if (refusal.reason !== 'ended' || refusal.endedBy !== call) refuse(claim, refusal);
    return (await pullRequestList.find(db, claim.id)) ?? notFound('pull request', claim.id);
  }

  api.post(
    '/pull-requests/claim',
    {
      schema: {
        summary: 'Lease waiting pull requests, the oldest `updatedAt` first',
        body: z
          .strictObject({
            limit: z.int().min(1).max(MAX_CLAIM_LIMIT).default(1),
            repository,
          })
          .nullish(),
        response: { 200: pageOf(claimItem) },
      },
    },
    async ({ body }) => ({
      items: await claimPullRequests(db, body ?? { limit: 1 }, lease),
      nextCursor: null,
    }),
  );

  api.post(
    '/pull-requests/:id/renew',
    {
      schema: {
        summary: "Start a claim's lease anew",
        params: byId,
        body: withToken,
        response: { 200: claimItem },
      },
    },
    async ({ params, body }) => {
      const claim = { ...params, ...body };
      return (await renewClaim(db, claim, lease)) ?? refuse(claim, await explainRefusal(db, claim));
    },
  );

  api.post(
    '/pull-requests/:id/finish',
    {
      schema: {
        summary: 'End a claim as processed. If an event came meanwhile, the row stays waiting',
        params: byId,
        body: withToken,
        response: { 200: pullRequestItem },
      },
    },
    async ({ params, body }) => {
      const claim = { ...params, ...body };
      return (await finishClaim(db, claim)) ?? repeatOrRefuse(claim, 'finish');
    },
  );

  api.post(
    '/pull-requests/:id/release',
    {
      schema: {
        summary: 'Give a claimed pull request back unprocessed',
        params: byId,
        body: withToken.extend({
          delay: duration('0s', { minMs: 0 })
            .unwrap()
            .optional()
            .describe('Such as `0s` or `5m`. Without it, a failure is counted and backed off'),
        }),
        response: { 200: pullRequestItem },
      },
    },
    async ({ params, body }) => {
      const claim = { ...params, claimToken: body.claimToken, delayMs: body.delay };
      return (await releaseClaim(db, claim, backoff)) ?? repeatOrRefuse(claim, 'release');
    },
  );

  api.post(
    '/pull-requests/:id/re-request',
    {
      schema: {
        summary: 'Make a pull request wait for the bot again, with no idle retries spent',
        params: byId,
        response: { 200: pullRequestItem },
      },
    },
    async ({ params }) =>
      (await reRequestPullRequest(db, params.id)) ?? notFound('pull request', params.id),
  );
}

function refuse({ id }: Claim, refusal: Refusal): never {
  if (refusal.reason === 'no-row') notFound('pull request', id);
  const why =
    refusal.reason === 'ended'
      ? `This claim was already ${refusal.endedBy === 'finish' ? 'finished' : 'released'}`
      : refusal.reason === 'other-claim'
        ? 'It is claimed under another token. Yours is wrong, or its lease ran out and another caller took over'
        : 'Nobody has it claimed. Your token is wrong, or is of an earlier claim';
  throw new Problem(
    409,
    `The token does not hold pull request ${id}. ${why}. Stop work on it, and claim again.`,
  );
}
