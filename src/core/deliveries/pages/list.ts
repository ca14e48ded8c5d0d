import {
  DELIVERY_SOURCES,
  DELIVERY_STATES,
  type DeliveryItem,
} from '../../../contracts/deliveries.js';
import { WEBHOOK_PATH } from '../../../platform/http/local-url.js';
import { word } from '../../../platform/http/parameters.js';
import { listInput, pagedTable, type Columns } from '../../../platform/pages/blocks.js';
import { filters, REPOSITORY_FIELD } from '../../../platform/pages/forms.js';
import { html } from '../../../platform/pages/html.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import {
  aside,
  badge,
  cut,
  link,
  prose,
  relativeTime,
  size,
} from '../../../platform/pages/values.js';
import { destinationsOf, type AdminParts } from '../../feature.js';
import { searchSection } from '../../why/search.js';
import { eventName } from '../rules/delivery.js';
import { deliveryList, searchDeliveries } from '../store/deliveries.js';

const input = listInput({ ...deliveryList.filters.shape, id: word });

const COLUMNS: Columns<DeliveryItem> = {
  Delivery: (item) => [link(path('deliveries', item.id), cut(eventName(item))), aside(item.id)],
  Repository: ({ repository }) => prose(repository),
  State: ({ state, reason }) => [badge(state), aside(reason)],
  Source: ({ source }) => source,
  Size: ({ bytes }) => size(bytes),
  Received: ({ receivedAt }) => relativeTime(receivedAt),
};

export function deliveriesPage(site: Site, { db, config }: AdminParts): void {
  site.page('/deliveries', input, async (query, visit) => ({
    title: 'Deliveries',
    lead: 'Every webhook that is stored, the latest first.',
    body: [
      filters(visit, {
        id: ['GUID', 'or its start'],
        ...REPOSITORY_FIELD,
        event: ['Event', 'pull_request.opened'],
        state: ['State', DELIVERY_STATES],
        source: ['Source', DELIVERY_SOURCES],
        ...(destinationsOf(config).length > 0 && {
          destination: ['Destination', 'its name'] as [string, string],
        }),
        forward: ['With a forward that is', ['pending', 'set_aside']],
        since: ['Received from', '2026-01-31'],
        until: ['Received before', '2026-01-31 12:00, in UTC'],
      }),
      pagedTable(
        visit,
        await searchDeliveries(db, query),
        COLUMNS,
        html`No delivery yet. Point a GitHub webhook at <code>${WEBHOOK_PATH}</code>, or try
          <code>hookwarden send</code>.`,
      ),
    ],
  }));
}

export const searchGuids = searchSection(
  'Deliveries',
  'deliveries',
  searchDeliveries,
  (item) => [
    link(path('deliveries', item.id), cut(eventName(item))),
    ' ',
    badge(item.state),
    aside(item.id),
  ],
  'id',
);
