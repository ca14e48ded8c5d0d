import { certificateItem, type CertificateFilter } from '../contracts/certificates.js';
import { page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export const certificates = (request: Request) => ({
  /** One page of the targets' last results, by name. */
  list: (options?: ListOptions<CertificateFilter>) =>
    request({ path: ['certificates'], query: options, read: page(certificateItem) }),
});
