import { backlogOf } from '../core/deliveries/store/backlogs.js';
import { drainForbidden, syncHookRanges } from '../features/cleanup/addresses.js';
import { deleteOldRows, deleteRunsThatSucceeded } from '../features/cleanup/delete.js';
import { cleanupSettings } from '../features/cleanup/settings.js';
import { DAY, MINUTE } from '../platform/duration.js';
import { deliveryLogDays } from '../platform/github/options.js';
import {
  consumingWindow,
  defineWorker,
  WINDOW_OVERRUN_MS,
  type StepsOf,
} from '../runtime/define-worker.js';
import type { Window } from '../runtime/windows/window.js';

/** Keeps the tables bounded, and checks held deliveries. It deletes nothing on GitHub. */
export const cleanupWorker = defineWorker({
  name: 'cleanup',
  summary: "deletes old rows, syncs GitHub's addresses, and checks held deliveries",
  settings: cleanupSettings,
  hasDryRun: true,
  checkSettings({ retention }, env) {
    const days = deliveryLogDays(env);
    if (retention >= days * DAY) return undefined;
    const message = `must be at least ${days}d, as long as GitHub's delivery log. A deleted delivery that is still in the log would be recovered and applied again`;
    return { key: 'retention', message };
  },
  backlog: backlogOf('heldDeliveries'),
  // Each deleting step may end one batch late, and the request for the ranges has a minute.
  worstCycleMs: ({ window, timeBudget }) =>
    2 * (timeBudget + MINUTE) + MINUTE + window + WINDOW_OVERRUN_MS,
  window: consumingWindow,
  createSteps: (services, settings) => ({
    deleteOldRows: (step) => deleteOldRows(step, services, settings),
    syncHookRanges: (step) => syncHookRanges(step, services),
    drainForbidden: (step, window: Window) => drainForbidden(step, services, window),
    deleteSucceededRuns: (step) => deleteRunsThatSucceeded(step, services, settings),
  }),
});

export type CleanupSteps = StepsOf<typeof cleanupWorker>;
