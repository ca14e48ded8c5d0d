import { applyDeliveries, sweepDeliveries } from '../core/apply/apply.js';
import { isPeakHour } from '../core/apply/peak-hours.js';
import { keepRereading } from '../core/apply/reread.js';
import { serviceSettings } from '../core/apply/settings.js';
import { createBatchThread } from '../core/apply/thread.js';
import { decodeIds } from '../core/deliveries/messages.js';
import { backlogOf } from '../core/deliveries/store/backlogs.js';
import { featuresOf } from '../core/feature.js';
import { declareScopes } from '../core/outbox/store.js';
import type { Config } from '../runtime/config.js';
import { defineWorker, WINDOW_OVERRUN_MS, type StepsOf } from '../runtime/define-worker.js';
import type { StepContext } from '../runtime/step.js';
import { consumeWindow } from '../runtime/windows/consume-window.js';
import type { Window } from '../runtime/windows/window.js';

function applyOptions(config: Config) {
  const { botLogins, destinations, intake } = config.settings;
  return {
    botLogins,
    destinations,
    appId: config.env.GITHUB_APP_ID,
    hooks: featuresOf(config).flatMap((feature) => feature.applyHook?.(config) ?? []),
    maxBodyValues: intake.maxBodyValues,
  };
}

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
  background: (services, _settings, signal) =>
    keepRereading(services, applyOptions(services.config), signal),
  createSteps({ db, config }, { maxUnfinishedAttempts }) {
    const thread = createBatchThread(config.env.DATABASE_URL);
    let areScopesDeclared = false;
    return {
      async applyDeliveries(step: StepContext, window: Window) {
        if (!areScopesDeclared) await declareScopes(db, config.settings.destinations);
        areScopesDeclared = true;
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
