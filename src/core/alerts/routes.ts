import type { Api } from '../../platform/http/api.js';
import { flag } from '../../platform/http/parameters.js';
import { listQuery, pageOf } from '../../platform/http/schemas.js';
import type { AdminParts } from '../feature.js';
import { alertSubjectItem } from './rules/alert.js';
import { listAlertSubjects } from './subject-store.js';

export function alertsRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/alerts',
    {
      schema: {
        summary: 'List the subjects of alerts with their states, by name',
        querystring: listQuery({ firing: flag }),
        response: { 200: pageOf(alertSubjectItem) },
      },
    },
    ({ query }) => listAlertSubjects(db, query),
  );
}
