import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import { ISSUE_KINDS, ISSUE_PRIORITIES } from '../../core/state/classification.js';
import { issueItem, issueWithBody, retriedIssues, setAsideIssue } from '../../core/state/items.js';
import { findIssue, listIssues } from '../../core/state/tables/issues.js';
import type { Api } from '../../platform/http/api.js';
import {
  byId,
  commonFilters,
  flag,
  label,
  notFound,
  number,
  openOrClosed,
  repository,
  word,
} from '../../platform/http/parameters.js';
import { Problem } from '../../platform/http/problem.js';
import { listQuery, pageOf } from '../../platform/http/schemas.js';
import { listSetAside, retrySetAside } from './store/set-aside.js';

export function issuesRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/issues',
    {
      schema: {
        summary: 'List issues, the latest changed on GitHub first',
        querystring: listQuery({
          ...commonFilters('githubUpdatedAt'),
          number,
          state: openOrClosed,
          author: word,
          label,
          kind: z.enum(ISSUE_KINDS).optional().describe('The model-labelled kind'),
          priority: z.enum(ISSUE_PRIORITIES).optional().describe('The model-labelled priority'),
          removed: flag.describe('List the deleted and transferred issues in place of the others'),
        }),
        response: { 200: pageOf(issueItem) },
      },
    },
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
    {
      schema: {
        summary: 'List the issues that the explainer has given up on, the latest first',
        querystring: listQuery({ repository }),
        response: { 200: pageOf(setAsideIssue) },
      },
    },
    ({ query }) => listSetAside(db, query),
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
