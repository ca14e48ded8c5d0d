import { deliveryDetail, type DeliveryDetail } from '../core/deliveries/rules/timeline.js';
import type { DeliveryFilter } from '../core/deliveries/store/deliveries.js';
import type { ReplayOptions } from '../core/deliveries/store/replay.js';
import { deliveryItem, type DeliveryItem } from '../core/state/items.js';
import type { Page } from '../platform/postgres/page.js';
import { page } from './answers.js';
import { collection, type Collection, type ListOptions } from './collection.js';
import type { Request } from './request.js';

type Filter = Omit<DeliveryFilter, 'id'>;

export interface Deliveries extends Collection<Filter, DeliveryItem, DeliveryDetail> {
  /** The JSON as text, since `JSON.parse` would round an id above 2^53. */
  payload: (guid: string) => Promise<string>;
  /** Applies and forwards one delivery again. */
  replay: (guid: string, options?: ReplayOptions) => Promise<Page<DeliveryItem>>;
  /** The same for one page of those that match. `paginate` goes through them all. */
  replayMatching: (options?: ListOptions<Filter> & ReplayOptions) => Promise<Page<DeliveryItem>>;
}

export function deliveries(request: Request): Deliveries {
  const replay = (path: string[], body = {}) =>
    request({
      method: 'POST',
      path: ['deliveries', ...path, 'replay'],
      body,
      read: page(deliveryItem),
    });
  return {
    ...collection(request, 'deliveries', { item: deliveryItem, detail: deliveryDetail }),
    payload: (guid) => request({ path: ['deliveries', guid, 'payload'], read: String }),
    replay: (guid, options) => replay([guid], options),
    replayMatching: (options) => replay([], options),
  };
}
