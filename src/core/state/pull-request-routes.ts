import { pullRequestItem } from '../../contracts/pull-requests.js';
import type { Api } from '../../platform/http/api.js';
import { byId } from '../../platform/http/parameters.js';
import { notFound } from '../../platform/http/problem.js';
import { listRoute } from '../../platform/http/schemas.js';
import type { AdminParts } from '../feature.js';
import { checkRunList, commitStatusList, reviewList } from './tables/checks.js';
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

  api.get('/check-runs', listRoute(checkRunList, 'List check runs, newest first'), ({ query }) =>
    checkRunList.page(db, query),
  );
  api.get(
    '/commit-statuses',
    listRoute(commitStatusList, 'List commit statuses, newest first'),
    ({ query }) => commitStatusList.page(db, query),
  );
  api.get('/reviews', listRoute(reviewList, 'List reviews, newest first'), ({ query }) =>
    reviewList.page(db, query),
  );
  for (const [path, kind, list] of [
    ['check-runs', 'check run', checkRunList],
    ['commit-statuses', 'commit status', commitStatusList],
    ['reviews', 'review', reviewList],
  ] as const) {
    api.get(
      `/${path}/:id`,
      { schema: { summary: `Get a ${kind}`, params: byId, response: { 200: list.item } } },
      async ({ params }) => (await list.find(db, params.id)) ?? notFound(kind, params.id),
    );
  }
}
