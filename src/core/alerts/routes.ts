import type { Api } from '../../platform/http/api.js';
import { listRoute } from '../../platform/http/schemas.js';
import type { AdminParts } from '../feature.js';
import { alertList, listAlerts } from './list.js';

export function alertsRoutes(api: Api, parts: AdminParts): void {
  api.get(
    '/alerts',
    listRoute(alertList, 'List the subjects of alerts with their states, by name'),
    ({ query }) => listAlerts(parts, query),
  );
}
