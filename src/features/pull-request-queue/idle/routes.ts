import type { AdminParts } from '../../../core/feature.js';
import type { Api } from '../../../platform/http/api.js';
import { listRoute } from '../../../platform/http/schemas.js';
import { idleList, listIdle } from './store.js';

export function idlePullRequestsRoutes(api: Api, { db, config }: AdminParts): void {
  const policy = config.settings.workers['idle-pull-requests'];
  api.get(
    '/pull-requests/idle',
    listRoute(idleList, 'List idle pull requests, in the order in which they are retried'),
    ({ query }) => listIdle(db, policy, query),
  );
}
