import { defineApplyHook, type ApplyHook } from '../../core/apply/hook.js';
import type { Destination } from './rules/destination.js';
import { enqueueForwards } from './store/enqueue.js';
import { findPlaces, type Place } from './store/stale.js';

export default defineApplyHook(
  import.meta.url,
  (destinations: readonly Destination[]): ApplyHook<unknown, Map<string, Place>> => ({
    beforeWrite: (sql, deliveries) =>
      findPlaces(
        sql,
        deliveries.filter((it) => it.state === 'applied'),
      ),
    afterWrite: (sql, { deliveries, before }) =>
      enqueueForwards(sql, destinations, deliveries, before),
  }),
);
