import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { byId } from '../../platform/http/parameters.js';
import { notFound } from '../../platform/http/problem.js';
import { listRoute } from '../../platform/http/schemas.js';
import { jobDetail } from './rules/items.js';
import { findJobDetail } from './store/detail.js';
import { jobList } from './store/list.js';

export function jobsRoutes(api: Api, { db, config }: AdminParts): void {
  const policy = config.settings.jobs;
  api.get('/jobs', listRoute(jobList, 'List runner jobs, the latest enqueued first'), ({ query }) =>
    jobList.page(db, query),
  );

  api.get(
    '/jobs/:id',
    {
      schema: {
        summary: "Get a runner job, with its history, GitHub's last answer and our next action",
        params: byId,
        response: { 200: jobDetail },
      },
    },
    async ({ params }) =>
      (await findJobDetail(db, params.id, policy)) ?? notFound('job', params.id),
  );
}
