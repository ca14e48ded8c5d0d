import { z } from 'zod';
import type { AdminParts } from '../../../core/feature.js';
import type { Api } from '../../../platform/http/api.js';
import { repository } from '../../../platform/http/parameters.js';
import { listQuery, pageOf } from '../../../platform/http/schemas.js';
import { IDLE_STATUSES, idleItem } from '../rules/items.js';
import { listIdle, withIdlePolicy } from './store.js';

export const idleFilters = { repository, idleStatus: z.enum(IDLE_STATUSES).optional() };

export function idlePullRequestsRoutes(api: Api, { db, config }: AdminParts): void {
  const policy = config.settings.workers['idle-pull-requests'];
  api.get(
    '/pull-requests/idle',
    {
      schema: {
        summary: 'List idle pull requests, in the order in which they are retried',
        querystring: listQuery(idleFilters),
        response: { 200: pageOf(idleItem) },
      },
    },
    ({ query }) => withIdlePolicy(db, policy, (sql) => listIdle(sql, query)),
  );
}
