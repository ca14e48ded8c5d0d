import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { commonFilters, word } from '../../platform/http/parameters.js';
import { listQuery, pageOf } from '../../platform/http/schemas.js';
import { MISSED_STATES, missedDeliveryItem } from './rules/item.js';
import { listMissedDeliveries } from './store/missed-deliveries.js';

export function missedDeliveriesRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/missed-deliveries',
    {
      schema: {
        summary: 'List deliveries that GitHub logged and we did not hold, the latest first',
        querystring: listQuery({
          ...commonFilters('deliveredAt'),
          state: z.enum(MISSED_STATES).optional(),
          source: word,
          event: word,
        }),
        response: { 200: pageOf(missedDeliveryItem) },
      },
    },
    ({ query }) => listMissedDeliveries(db, query),
  );
}
