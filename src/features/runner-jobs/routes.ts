import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import { JOB_STATUSES, jobItem } from '../../core/state/items.js';
import type { Api } from '../../platform/http/api.js';
import { byId, commonFilters, label, notFound, word } from '../../platform/http/parameters.js';
import { githubId, listQuery, pageOf } from '../../platform/http/schemas.js';
import { jobDetail } from './rules/items.js';
import { findJobDetail } from './store/detail.js';
import { listJobs } from './store/list.js';

export function jobsRoutes(api: Api, { db, config }: AdminParts): void {
  const policy = config.settings.jobs;
  api.get(
    '/jobs',
    {
      schema: {
        summary: 'List runner jobs, the latest enqueued first',
        querystring: listQuery({
          ...commonFilters('enqueuedAt'),
          status: z.enum(JOB_STATUSES).optional(),
          conclusion: word,
          runId: githubId.optional(),
          label,
          runnerName: word,
        }),
        response: { 200: pageOf(jobItem) },
      },
    },
    ({ query }) => listJobs(db, query),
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
