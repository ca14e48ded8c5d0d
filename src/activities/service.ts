import { applyDeliveries, sweepDeliveries } from '../core/apply/apply.js';
import { applyOptions } from '../core/apply/options.js';
import { isPeakHour } from '../core/apply/peak-hours.js';
import { serviceSettings } from '../core/apply/settings.js';
import { createBatchThread } from '../core/apply/thread.js';
import { decodeIds } from '../core/deliveries/messages.js';
import { keepRecentBodies } from '../core/deliveries/recent-bodies.js';
import { backlogOf } from '../core/deliveries/store/backlogs.js';
import { featuresOf } from '../core/feature.js';
import { defineWorker, WINDOW_OVERRUN_MS, type StepsOf } from '../runtime/define-worker.js';
import type { StepContext } from '../runtime/step.js';
import { consumeWindow } from '../runtime/windows/consume-window.js';
import type { Window } from '../runtime/windows/window.js';

/** Applies stored deliveries to the state tables. */
export const serviceWorker = defineWorker({
  name: 'service',
  summary: 'applies deliveries to the state tables',
  settings: serviceSettings,
  consumesDeliveries: true,
  backlog: backlogOf('pendingDeliveries'),
  worstCycleMs: ({ window, peakHours }) => window * peakHours.factor + WINDOW_OVERRUN_MS,
  window({ window, onceWindow, peakHours }, { once, startedAt }) {
    const peak = isPeakHour(peakHours, startedAt);
    return { ms: (once ? onceWindow : window) * (peak ? peakHours.factor : 1), peakHours: peak };
  },
  createSteps({ db, config }, { maxUnfinishedAttempts }) {
    const thread = createBatchThread(config.env.DATABASE_URL);
    keepRecentBodies();
    let isPrepared = false;
    return {
      async applyDeliveries(step: StepContext, window: Window) {
        for (const feature of isPrepared ? [] : featuresOf(config))
          await feature.beforeApplying?.({ db, config });
        isPrepared = true;
        const { log } = step;
        const options = { ...applyOptions(config), maxUnfinishedAttempts };
        return consumeWindow(step, config, window, {
          queue: 'github',
          prefetch: 200,
          handle: (messages) => applyDeliveries(db, log, decodeIds(messages, log), options, thread),
          sweep: () => sweepDeliveries(db, log, options, thread),
        });
      },
    };
  },
});

export type ServiceSteps = StepsOf<typeof serviceWorker>;
