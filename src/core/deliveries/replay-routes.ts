import { z } from 'zod';
import { replayResult, type ReplayOptions } from '../../contracts/deliveries.js';
import type { Api } from '../../platform/http/api.js';
import { notFound, Problem } from '../../platform/http/problem.js';
import type { Logger } from '../../platform/log.js';
import type { Database } from '../../platform/postgres/database.js';
import { suggest } from '../../platform/text/suggest.js';
import type { Config } from '../../runtime/config.js';
import { destinationsOf } from '../feature.js';
import { byGuid } from './routes.js';
import { deliveryList, storedGuid } from './store/deliveries.js';
import { replayDeliveries } from './store/replay.js';

const options = {
  dryRun: z.boolean().optional(),
  destination: z.string().optional().describe('Only forward again, to this destination'),
};

interface ReplayParts {
  db: Database;
  config: Config;
  log: Logger;
}

async function replay(
  { db, config, log }: ReplayParts,
  filter: Parameters<typeof replayDeliveries>[1],
  { dryRun, destination }: ReplayOptions,
) {
  const names = destinationsOf(config).map(({ name }) => name);
  if (destination !== undefined && !names.includes(destination)) {
    throw new Problem(
      400,
      `There is no such destination. ${names.length > 0 ? suggest(destination, names) : 'The settings list none.'}`,
    );
  }
  const page = await replayDeliveries(db, filter, { dryRun, destination });
  if (!dryRun) log.info({ deliveries: page.items.length, destination }, 'deliveries were replayed');
  return page;
}

/** Throws a `Problem` that says why, if the delivery was not replayed. */
export async function replayOne(parts: ReplayParts, guid: string, asked: ReplayOptions) {
  const page = await replay(parts, { id: guid, limit: 1 }, asked);
  if (page.items.length > 0) return page;
  const { state } =
    (await deliveryList.find(parts.db, await storedGuid(parts.db, guid))) ??
    notFound('delivery', guid);
  const why =
    asked.destination === undefined
      ? `It is ${state}, and only an applied or dead one can be`
      : 'It has no forward to that destination';
  throw new Problem(409, `The delivery was not replayed. ${why}.`);
}

export function replayRoutes(api: Api, parts: ReplayParts): void {
  api.post(
    '/deliveries/replay',
    {
      schema: {
        summary: 'Apply and forward again the finished deliveries that match, a page at a time',
        body: z.strictObject({
          ...deliveryList.filters.shape,
          ...options,
          limit: z.int().min(1).max(1000).default(1000),
          cursor: z.string().optional(),
        }),
        response: { 200: replayResult },
      },
    },
    ({ body: { dryRun, destination, limit, cursor, ...filter } }) => {
      if (Object.keys(filter).length === 0)
        throw new Problem(
          400,
          'That would replay every delivery. Give a filter, such as `state` or `since`.',
        );
      return replay(parts, { ...filter, limit, cursor }, { dryRun, destination });
    },
  );

  api.post(
    '/deliveries/:guid/replay',
    {
      schema: {
        summary: 'Apply and forward one delivery again',
        params: byGuid,
        body: z.strictObject(options).nullish(),
        response: { 200: replayResult },
      },
    },
    ({ params, body }) => replayOne(parts, params.guid, body ?? {}),
  );
}
