import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { listQuery, pageOf } from '../../platform/http/schemas.js';
import { CERTIFICATE_STATUSES, certificateItem } from './rules/item.js';
import { pageCertificates } from './store.js';

export function certificatesRoutes(api: Api, { db }: AdminParts): void {
  api.get(
    '/certificates',
    {
      schema: {
        summary: "List each TLS target's last result, by name",
        querystring: listQuery({ status: z.enum(CERTIFICATE_STATUSES).optional() }),
        response: { 200: pageOf(certificateItem) },
      },
    },
    ({ query }) => pageCertificates(db, query),
  );
}
