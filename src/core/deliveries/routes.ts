import { z } from 'zod';
import { deliveryDetail } from '../../contracts/deliveries.js';
import type { Api } from '../../platform/http/api.js';
import { notFound, Problem } from '../../platform/http/problem.js';
import { listRoute } from '../../platform/http/schemas.js';
import type { AdminParts } from '../feature.js';
import { NAME_PATTERN, NAME_RULE, payloadBytes } from './rules/delivery.js';
import { deliveryList, findDeliveryBody } from './store/deliveries.js';
import { findDeliveryDetail } from './store/history.js';

export const byGuid = z.object({ guid: z.string().regex(NAME_PATTERN, `must be ${NAME_RULE}`) });

export function deliveriesRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/deliveries',
    listRoute(deliveryList, 'List deliveries, the latest received first'),
    ({ query }) => deliveryList.page(db, query),
  );

  api.get(
    '/deliveries/:guid',
    {
      schema: {
        summary: 'Get a delivery, with its timeline and its forwards',
        params: byGuid,
        response: { 200: deliveryDetail },
      },
    },
    async ({ params }) =>
      (await findDeliveryDetail(db, params.guid)) ?? notFound('delivery', params.guid),
  );

  api.get(
    '/deliveries/:guid/payload',
    {
      schema: {
        summary: "Get a delivery's JSON, byte for byte",
        params: byGuid,
        response: { 200: z.unknown().describe('The body, or the `payload` field of a form') },
      },
    },
    async ({ params }, reply) => {
      const { body, encoding } =
        (await findDeliveryBody(db, params.guid)) ?? notFound('delivery', params.guid);
      const payload = payloadBytes(body, encoding);
      if (payload === undefined) {
        throw new Problem(
          404,
          'This delivery is a form with no `payload` field. Its bytes are in github_deliveries.body.',
        );
      }
      // A dead delivery can hold anything, and a browser must not take that for a page.
      return reply
        .type('application/json')
        .header('x-content-type-options', 'nosniff')
        .send(payload);
    },
  );
}
