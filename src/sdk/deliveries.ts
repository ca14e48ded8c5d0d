import {
  deliveryDetail,
  deliveryItem,
  type DeliveryDetail,
  type DeliveryFilter,
  type DeliveryItem,
  type ReplayOptions,
} from '../contracts/deliveries.js';
import { page } from './answers.js';
import { collection, type ListOptions } from './collection.js';
import type { Request } from './request.js';

export function deliveries(request: Request) {
  const schemas = { item: deliveryItem, detail: deliveryDetail };
  const replay = (path: string[], body = {}) =>
    request({ method: 'POST', path, body, read: page(deliveryItem) });
  return {
    ...collection<DeliveryFilter, DeliveryItem, DeliveryDetail>(request, 'deliveries', schemas),
    /** The JSON as text, since `JSON.parse` would round an id above 2^53. */
    payload: (guid: string) => request({ path: ['deliveries', guid, 'payload'], read: String }),
    /** Applies and forwards one delivery again. */
    replay: (guid: string, options?: ReplayOptions) =>
      replay(['deliveries', guid, 'replay'], options),
    /** The same for one page of those that match. `paginate` goes through them all. */
    replayMatching: (options?: ListOptions<DeliveryFilter> & ReplayOptions) =>
      replay(['deliveries', 'replay'], options),
  };
}
