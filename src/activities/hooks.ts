import { checkDeliveryLogs, countQueued } from '../features/recovery/check.js';
import { recoverDeliveries } from '../features/recovery/consume.js';
import { hooksSettings } from '../features/recovery/settings.js';
import { countPendingRecoveries } from '../features/recovery/store/pending.js';
import { MINUTE } from '../platform/duration.js';
import {
  consumingWindow,
  defineWorker,
  WINDOW_OVERRUN_MS,
  type StepsOf,
} from '../runtime/define-worker.js';
import type { Window } from '../runtime/windows/window.js';

/** The last page of a check may wait a minute for the rate limiter, and then for a token and an answer. */
const CHECK_OVERRUN_MS = 2 * MINUTE;

/**
 * Finds the deliveries that GitHub logged and we do not hold, and recovers them. It cannot find one
 * that shows up in the log later than `overlap`, or that GitHub never sent.
 */
export const hooksWorker = defineWorker({
  name: 'hooks',
  summary: "recovers missed deliveries from GitHub's log",
  settings: hooksSettings,
  hasDryRun: true,
  backlog: countPendingRecoveries,
  repairs: ({ consumed }) => ({ delivery_recovered: consumed }),
  worstCycleMs: ({ checkTime, window }) =>
    checkTime + CHECK_OVERRUN_MS + window + WINDOW_OVERRUN_MS,
  window: consumingWindow,
  createSteps: (services, settings) => ({
    checkDeliveryLogs: (step) => checkDeliveryLogs(step, services, settings),
    countQueued: (step) => countQueued(step, services),
    recoverDeliveries: (step, window: Window) =>
      recoverDeliveries(step, services, settings, window),
  }),
});

export type HooksSteps = StepsOf<typeof hooksWorker>;
