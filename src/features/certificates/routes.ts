import type { AdminParts } from '../../core/feature.js';
import type { Api } from '../../platform/http/api.js';
import { listRoute } from '../../platform/http/schemas.js';
import { certificateList, targetNames } from './store.js';

export function certificatesRoutes(api: Api, { db, config }: AdminParts): void {
  api.get(
    '/certificates',
    listRoute(certificateList, "List each TLS target's last result, by name"),
    ({ query }) => certificateList.page(db, query, [['target = ANY(?)', targetNames(config)]]),
  );
}
