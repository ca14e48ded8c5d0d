import { certificateItem, type CertificateItem } from '../features/certificates/rules/item.js';
import type { CertificateFilter } from '../features/certificates/store.js';
import type { Page } from '../platform/postgres/page.js';
import { page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export interface Certificates {
  /** One page of the targets' last results, by name. */
  list: (options?: ListOptions<CertificateFilter>) => Promise<Page<CertificateItem>>;
}

export function certificates(request: Request): Certificates {
  return {
    list: (query) => request({ path: ['certificates'], query, read: page(certificateItem) }),
  };
}
