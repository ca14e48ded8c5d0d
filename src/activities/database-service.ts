import { storeMessages } from '../core/deliveries/store-messages.js';
import { loopFields, section, windowFields } from '../platform/settings/fields.js';
import {
  consumingWindow,
  defineWorker,
  WINDOW_OVERRUN_MS,
  type StepsOf,
} from '../runtime/define-worker.js';
import { reportBroker } from '../runtime/health/process-reporter.js';
import { consumeWindow } from '../runtime/windows/consume-window.js';
import type { Window } from '../runtime/windows/window.js';

export const databaseServiceWorker = defineWorker({
  name: 'database-service',
  summary: 'stores deliveries that came while PostgreSQL was down',
  settings: section({ ...loopFields('1s'), ...windowFields('5m', '10m') }),
  consumesDeliveries: true,
  backlog: 'github-database',
  worstCycleMs: ({ window }) => window + WINDOW_OVERRUN_MS,
  window: consumingWindow,
  background: (services, _settings, signal) => reportBroker(services, signal),
  createSteps: (services) => ({
    storeDeliveries: (step, window: Window) =>
      consumeWindow(step, services.config, window, {
        queue: 'github-database',
        // Each message may be 16 MiB, and the broker sends this many unasked.
        prefetch: 24,
        handle: (messages) => storeMessages(services, step.log, messages),
      }),
  }),
});

export type DatabaseServiceSteps = StepsOf<typeof databaseServiceWorker>;
