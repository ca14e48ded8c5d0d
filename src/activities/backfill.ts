import { takeTurn } from '../features/backfill/advance.js';
import type { Backfill } from '../features/backfill/rules/contract.js';
import type { Services } from '../runtime/services.js';
import { supervise } from '../runtime/step.js';

export function createBackfillActivities(services: Services) {
  return {
    advanceBackfill: (backfill: Backfill, limitMs: number) =>
      supervise(limitMs, ({ signal }) => takeTurn(services, backfill, signal)),
  };
}

export type BackfillActivities = ReturnType<typeof createBackfillActivities>;
