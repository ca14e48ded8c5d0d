import type { Api } from '../../platform/http/api.js';
import { listRoute } from '../../platform/http/schemas.js';
import type { AdminParts } from '../feature.js';
import { alertList } from './subject-store.js';

export function alertsRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/alerts',
    listRoute(alertList, 'List the subjects of alerts with their states, by name'),
    ({ query }) => alertList.page(db, query),
  );
}
