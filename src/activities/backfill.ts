import { advanceBackfill } from '../features/backfill/advance.js';
import type { Backfill } from '../features/backfill/rules/contract.js';
import type { Services } from '../runtime/services.js';

export function createBackfillActivities(services: Services) {
  return {
    // Loaded late, since every command loads the list of features, and this needs Temporal's SDK.
    advanceBackfill: async (backfill: Backfill, limitMs: number) =>
      (await import('../runtime/step.js')).supervise(limitMs, ({ signal }) =>
        advanceBackfill(services, backfill, signal),
      ),
  };
}

export type BackfillActivities = ReturnType<typeof createBackfillActivities>;
