import { z } from 'zod';
import {
  DESTINATION_ACTIONS,
  destinationItem,
  destinationTest,
  type DestinationAction,
} from '../../contracts/destinations.js';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { pageOf } from '../../platform/http/schemas.js';
import {
  getDestination,
  listDestinations,
  steerDestination,
  testDestination,
} from './destinations.js';

export const byName = z.object({ name: z.string() });

export function destinationsRoutes(api: Api, parts: AdminParts): void {
  const one = (summary: string) => ({
    schema: { summary, params: byName, response: { 200: destinationItem } },
  });
  api.get(
    '/destinations',
    {
      schema: {
        summary: 'List the destinations, in one page',
        response: { 200: pageOf(destinationItem) },
      },
    },
    async () => ({ items: await listDestinations(parts), nextCursor: null }),
  );
  api.get('/destinations/:name', one('Get one destination'), ({ params }) =>
    getDestination(parts, params.name),
  );
  for (const [action, does] of Object.entries(DESTINATION_ACTIONS)) {
    api.post(
      `/destinations/:name/${action}`,
      one(does.replace(/./, (first) => first.toUpperCase())),
      ({ params }) => steerDestination(parts, params.name, action as DestinationAction),
    );
  }
  api.post(
    '/destinations/:name/test',
    {
      schema: {
        summary: 'Post a signed ping, and give its result',
        params: byName,
        response: { 200: destinationTest },
      },
    },
    ({ params }) => testDestination(parts.config, params.name),
  );
}
