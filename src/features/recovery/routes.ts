import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { listRoute } from '../../platform/http/schemas.js';
import { missedDeliveryList } from './store/missed-deliveries.js';

export function missedDeliveriesRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/missed-deliveries',
    listRoute(
      missedDeliveryList,
      'List deliveries that GitHub logged and we did not hold, the latest first',
    ),
    ({ query }) => missedDeliveryList.page(db, query),
  );
}
