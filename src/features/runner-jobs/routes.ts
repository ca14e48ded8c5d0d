import { z } from 'zod';
import { claimedJob, jobDetail, jobItem } from '../../contracts/jobs.js';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { byId, repository } from '../../platform/http/parameters.js';
import { notFound, Problem } from '../../platform/http/problem.js';
import { listRoute } from '../../platform/http/schemas.js';
import { claimJob, releaseJob, startJob } from './store/claims.js';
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

const name = z
  .string()
  .min(1)
  .max(256)
  .regex(/^\P{Cc}*$/u, 'must have no control characters');

export function jobClaimsRoutes(api: Api, { db, config }: AdminParts): void {
  const settings = config.settings.jobs;
  const itemOf = async (id: string) => (await jobList.find(db, id)) ?? notFound('job', id);

  api.post(
    '/jobs/claim',
    {
      schema: {
        summary: 'Claim the oldest queued job whose labels the runner has; 204 if there is none',
        body: z.strictObject({
          runnerName: name,
          labels: z.array(name).max(100),
          repository: repository.describe('Only a job of this repository: `owner/name` or its id'),
          owner: z
            .string()
            .regex(/^[\w.-]{1,100}$/, 'must be the name of an organization or user, such as acme')
            .optional()
            .describe("Only a job of this organization's or user's repositories"),
        }),
        response: { 200: claimedJob, 204: z.null() },
      },
    },
    async ({ body }, reply) => {
      const startBy = new Date(Date.now() + settings.claimTimeout);
      const claim = await claimJob(db, body, settings);
      if (!claim) return reply.code(204).send(null);
      return { ...(await itemOf(claim.id)), claimToken: claim.claimToken, startBy };
    },
  );

  const actions = [
    ['start', startJob, "Report that a claimed job's runner has started"],
    ['release', releaseJob, 'Give a claimed job back; it keeps its place in the queue'],
  ] as const;
  for (const [action, act, summary] of actions) {
    const body = z.strictObject({ claimToken: z.string() });
    api.post(
      `/jobs/:id/${action}`,
      { schema: { summary, params: byId, body, response: { 200: jobItem } } },
      async (request) => {
        const { id } = request.params;
        const outcome = await act(db, id, request.body.claimToken);
        if (outcome.kind === 'refused')
          throw new Problem(409, `Cannot ${action} job ${id}: ${outcome.why}.`);
        return itemOf(id);
      },
    );
  }
}
