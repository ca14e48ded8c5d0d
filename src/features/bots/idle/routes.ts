import { z } from 'zod';
import { idlePullRequestsWorker } from '../../../activities/idle-pull-requests.js';
import type { Api } from '../../../platform/http/api.js';
import { repository } from '../../../platform/http/parameters.js';
import { listQuery, pageOf } from '../../../platform/http/schemas.js';
import type { Database } from '../../../platform/postgres/database.js';
import { settingsOf, type Config } from '../../../runtime/config.js';
import { IDLE_STATUSES, idleItem } from '../rules/items.js';
import { listIdle, withIdlePolicy } from './store.js';

export const idleFilters = { repository, idleStatus: z.enum(IDLE_STATUSES).optional() };

export function idlePullRequestsRoutes(api: Api, db: Database, config: Config): void {
  const policy = settingsOf(config, idlePullRequestsWorker);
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
