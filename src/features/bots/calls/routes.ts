import { z } from 'zod';
import { callFilters, callItem, callRecord, diffPage } from '../../../contracts/calls.js';
import type { AdminParts } from '../../../core/feature.js';
import type { Api } from '../../../platform/http/api.js';
import { listQuery, pageOf } from '../../../platform/http/schemas.js';
import { byName } from '../registry/routes.js';
import { findCallRows, getRecord, listCalls, toRecords } from './calls.js';
import { diffBots } from './diff.js';

export const byCall = z.object({
  id: z.string().regex(/^\d{1,18}$/, "must be a call's number, from `hookwarden bots log`"),
});

export function botCallRoutes(api: Api, { db }: AdminParts): void {
  const querystring = listQuery(callFilters.shape);
  const response = { 200: pageOf(callItem) };

  api.get(
    '/bot-calls',
    { schema: { summary: "List all bots' calls, newest first", querystring, response } },
    ({ query }) => listCalls(db, query),
  );

  api.get(
    '/bots/:name/calls',
    {
      schema: {
        summary: "List a bot's calls, newest first",
        params: byName,
        querystring,
        response,
      },
    },
    ({ params, query }) => listCalls(db, { ...query, bot: params.name }),
  );

  api.get(
    '/bots/:name/call-records',
    {
      schema: {
        summary: 'The same, each with all that it was given, for a replay',
        params: byName,
        querystring,
        response: { 200: pageOf(callRecord) },
      },
    },
    async ({ params, query }) => {
      const { items, nextCursor } = await findCallRows(db, { ...query, bot: params.name });
      return { items: await toRecords(db, items), nextCursor };
    },
  );

  api.get(
    '/bot-calls/:id',
    {
      schema: {
        summary: 'Get all that a call was given and did, as `testHandler` takes it',
        params: byCall,
        response: { 200: callRecord },
      },
    },
    ({ params }) => getRecord(db, params.id),
  );

  api.get(
    '/bots/:name/diff/:other',
    {
      schema: {
        summary:
          'List the subjects on which two bots last disagreed. `limit` is how many are compared, so a page may be empty',
        params: byName.extend({ other: byName.shape.name }),
        querystring: listQuery({}),
        response: { 200: diffPage },
      },
    },
    ({ params, query }) => diffBots(db, params.name, params.other, query),
  );
}
