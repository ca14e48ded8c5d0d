import { countPendingForwards } from '../core/deliveries/store/backlogs.js';
import { forwarderSettings } from '../features/forwarding/settings.js';
import { forwardDeliveries, setAsideOrphans } from '../features/forwarding/window.js';
import {
  consumingWindow,
  defineWorker,
  WINDOW_OVERRUN_MS,
  type StepsOf,
} from '../runtime/define-worker.js';
import type { StepContext } from '../runtime/step.js';
import type { Window } from '../runtime/windows/window.js';

/** Posts each delivery to the bots in `destinations`, at least once and in order by subject. */
export const forwarderWorker = defineWorker({
  name: 'forwarder',
  summary: 'posts deliveries to the destinations',
  settings: forwarderSettings,
  consumesDeliveries: true,
  hasWork: (_own, { settings }) => settings.destinations.length > 0,
  async whenUnplanned(services, settings) {
    await setAsideOrphans(services, settings);
  },
  backlog: countPendingForwards,
  worstCycleMs({ window, timeout }, { settings }) {
    const timeouts = settings.destinations.map((destination) => destination.timeout ?? 0);
    return window + Math.max(timeout, ...timeouts) + WINDOW_OVERRUN_MS;
  },
  window: consumingWindow,
  createSteps: (services, settings) => ({
    forwardDeliveries: (step: StepContext, window: Window) =>
      forwardDeliveries(step, services, settings, window),
  }),
});

export type ForwarderSteps = StepsOf<typeof forwarderWorker>;
