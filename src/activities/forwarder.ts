import { backlogOf } from '../core/deliveries/store/backlogs.js';
import type { PostsUnanswered } from '../features/forwarding/outage.js';
import { runLane, type ForwardCounts, type SharedWindow } from '../features/forwarding/sender.js';
import { forwarderSettings, type ForwarderSettings } from '../features/forwarding/settings.js';
import { setAsideOverdue } from '../features/forwarding/store.js';
import { joinErrors } from '../platform/hedge.js';
import {
  consumingWindow,
  defineWorker,
  WINDOW_OVERRUN_MS,
  type StepsOf,
} from '../runtime/define-worker.js';
import type { Services } from '../runtime/services.js';
import type { StepContext } from '../runtime/step.js';
import type { Window } from '../runtime/windows/window.js';

/** They wait as long as any other forward, in case the destination comes back. */
function setAsideOrphans(
  { db, config }: Services,
  { giveUpAfter }: ForwarderSettings,
): Promise<number> {
  const allBut = config.settings.destinations.map(({ name }) => name);
  return setAsideOverdue(db, { allBut }, giveUpAfter, 'is no longer in the settings');
}

async function forwardDeliveries(
  step: StepContext,
  services: Services,
  settings: ForwarderSettings,
  window: Pick<SharedWindow, 'deadlineMs' | 'postsUnanswered'>,
): Promise<ForwardCounts> {
  const counts = (step.savedProgress ?? { forwarded: 0, failed: 0, set_aside: 0 }) as ForwardCounts;
  function count(name: keyof ForwardCounts, by = 1): void {
    counts[name] += by;
    step.saveProgress(counts);
  }
  count('set_aside', await setAsideOrphans(services, settings));
  // A lane fails only for PostgreSQL. The others then end too, so that the next cycle starts them all.
  const failed = new AbortController();
  const laneStep = { ...step, signal: AbortSignal.any([step.signal, failed.signal]) };
  const begunInTime: SharedWindow['begunInTime'] = new Set();
  const errors: unknown[] = [];
  await Promise.all(
    services.config.settings.destinations.map((destination) =>
      runLane(laneStep, services, settings, destination, { ...window, begunInTime, count }).catch(
        (error: unknown) => {
          errors.push(error);
          failed.abort();
        },
      ),
    ),
  );
  if (errors.length > 0) throw joinErrors(errors);
  return counts;
}

/** Posts each delivery to the bots in `destinations`, at least once and in no promised order. */
export const forwarderWorker = defineWorker({
  name: 'forwarder',
  summary: 'posts deliveries to the destinations',
  settings: forwarderSettings,
  consumesDeliveries: true,
  hasWork: (_own, { settings }) => settings.destinations.length > 0,
  async whenUnplanned(services, settings) {
    await setAsideOrphans(services, settings);
  },
  backlog: backlogOf('owedForwards'),
  worstCycleMs: ({ window, timeout }) => window + timeout + WINDOW_OVERRUN_MS,
  window: consumingWindow,
  createSteps(services, settings) {
    const postsUnanswered: PostsUnanswered = new Map();
    return {
      forwardDeliveries: (step: StepContext, { deadlineMs }: Window) =>
        forwardDeliveries(step, services, settings, { deadlineMs, postsUnanswered }),
    };
  },
});

export type ForwarderSteps = StepsOf<typeof forwarderWorker>;
