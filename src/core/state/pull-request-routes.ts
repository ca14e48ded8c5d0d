import { z } from 'zod';
import type { Api } from '../../platform/http/api.js';
import {
  byId,
  commonFilters,
  flag,
  label,
  notFound,
  number,
  openOrClosed,
  word,
} from '../../platform/http/parameters.js';
import { listQuery, pageOf } from '../../platform/http/schemas.js';
import type { AdminParts } from '../feature.js';
import { PROCESSING_STATES, pullRequestItem } from './items.js';
import { findPullRequest, listPullRequests } from './tables/pull-requests.js';

export function pullRequestsRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/pull-requests',
    {
      schema: {
        summary: 'List pull requests, the latest changed on GitHub first',
        querystring: listQuery({
          ...commonFilters('githubUpdatedAt'),
          number,
          state: openOrClosed,
          merged: flag,
          draft: flag,
          processingState: z.enum(PROCESSING_STATES).optional(),
          author: word,
          label,
          base: word.describe('The branch to merge into'),
          headSha: word,
        }),
        response: { 200: pageOf(pullRequestItem) },
      },
    },
    ({ query }) => listPullRequests(db, query),
  );

  api.get(
    '/pull-requests/:id',
    { schema: { summary: 'Get a pull request', params: byId, response: { 200: pullRequestItem } } },
    async ({ params }) =>
      (await findPullRequest(db, params.id)) ?? notFound('pull request', params.id),
  );
}
