import type { Api } from '../../platform/http/api.js';
import { byId } from '../../platform/http/parameters.js';
import { notFound } from '../../platform/http/problem.js';
import { listRoute } from '../../platform/http/schemas.js';
import type { AdminParts } from '../feature.js';
import { pullRequestItem } from './items.js';
import { pullRequestList } from './tables/pull-requests.js';

export function pullRequestsRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/pull-requests',
    listRoute(pullRequestList, 'List pull requests, the latest changed on GitHub first'),
    ({ query }) => pullRequestList.page(db, query),
  );

  api.get(
    '/pull-requests/:id',
    { schema: { summary: 'Get a pull request', params: byId, response: { 200: pullRequestItem } } },
    async ({ params }) =>
      (await pullRequestList.find(db, params.id)) ?? notFound('pull request', params.id),
  );
}
