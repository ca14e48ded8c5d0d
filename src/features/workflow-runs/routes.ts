import { workflowRunItem } from '../../contracts/workflow-runs.js';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { byId } from '../../platform/http/parameters.js';
import { notFound } from '../../platform/http/problem.js';
import { listRoute } from '../../platform/http/schemas.js';
import { workflowRunList } from './store.js';

export function workflowRunsRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/workflow-runs',
    listRoute(workflowRunList, 'List workflow runs, the latest created first'),
    ({ query }) => workflowRunList.page(db, query),
  );

  api.get(
    '/workflow-runs/:id',
    { schema: { summary: 'Get a workflow run', params: byId, response: { 200: workflowRunItem } } },
    async ({ params }) =>
      (await workflowRunList.find(db, params.id)) ?? notFound('workflow run', params.id),
  );
}
