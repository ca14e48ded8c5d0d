import type { AdminParts } from '../../core/feature.js';
import { workflowRunItem } from '../../core/state/items.js';
import { findWorkflowRun, listWorkflowRuns } from '../../core/state/tables/workflow-runs.js';
import type { Api } from '../../platform/http/api.js';
import { byId, commonFilters, notFound, word } from '../../platform/http/parameters.js';
import { githubId, listQuery, pageOf } from '../../platform/http/schemas.js';

export function workflowRunsRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/workflow-runs',
    {
      schema: {
        summary: 'List workflow runs, the latest created first',
        querystring: listQuery({
          ...commonFilters('githubCreatedAt'),
          status: word,
          conclusion: word,
          workflowId: githubId.optional(),
          event: word.describe('The event that started the run'),
          branch: word,
          headSha: word,
        }),
        response: { 200: pageOf(workflowRunItem) },
      },
    },
    ({ query }) => listWorkflowRuns(db, query),
  );

  api.get(
    '/workflow-runs/:id',
    { schema: { summary: 'Get a workflow run', params: byId, response: { 200: workflowRunItem } } },
    async ({ params }) =>
      (await findWorkflowRun(db, params.id)) ?? notFound('workflow run', params.id),
  );
}
