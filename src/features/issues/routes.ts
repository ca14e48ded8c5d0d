import { z } from 'zod';
import { issueWithBody, retriedIssues } from '../../contracts/issues.js';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { byId } from '../../platform/http/parameters.js';
import { notFound, Problem } from '../../platform/http/problem.js';
import { listRoute } from '../../platform/http/schemas.js';
import { findIssue, issueList, listIssues } from './store/list.js';
import { retrySetAside, setAsideList } from './store/set-aside.js';

export function issuesRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/issues',
    listRoute(issueList, 'List issues, the latest changed on GitHub first'),
    ({ query }) => listIssues(db, query),
  );

  api.get(
    '/issues/:id',
    {
      schema: {
        summary: 'Get an issue, with its body',
        params: byId,
        response: { 200: issueWithBody },
      },
    },
    async ({ params }) => (await findIssue(db, params.id)) ?? notFound('issue', params.id),
  );

  api.get(
    '/issues/set-aside',
    listRoute(setAsideList, 'List the issues that the explainer has given up on, the latest first'),
    ({ query }) => setAsideList.page(db, query),
  );

  api.post(
    '/issues/set-aside/retry',
    {
      schema: {
        summary: 'Have the explainer try again every issue that was set aside',
        // A filter that was ignored would retry more than was meant.
        querystring: z.strictObject({}),
        response: { 200: retriedIssues },
      },
    },
    async () => ({ retried: await retrySetAside(db) }),
  );

  api.post(
    '/issues/:id/retry',
    {
      schema: {
        summary: 'Have the explainer try again an issue that was set aside',
        params: byId,
        response: { 200: retriedIssues },
      },
    },
    async ({ params: { id } }) => {
      const retried = await retrySetAside(db, id);
      if (retried > 0) return { retried };
      if (!(await findIssue(db, id))) notFound('issue', id);
      throw new Problem(
        409,
        `The issue ${id} is not set aside. \`hookwarden issues set-aside\` lists those that are.`,
      );
    },
  );
}
