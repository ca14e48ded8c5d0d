import { schedulerSettings } from '../features/scheduler/settings.js';
import { MINUTE } from '../platform/duration.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';

const loadDispatcher = () => import('../features/scheduler/dispatch.js');

/**
 * Runs the commands of the registered projects. The loop only dispatches; each host's executor runs
 * them. Both need Temporal's client, which the CLI must not load with this list, so they load late.
 */
export const schedulerWorker = defineWorker({
  name: 'scheduler',
  summary: "dispatches each project's due tasks and queued jobs",
  settings: schedulerSettings,
  aligned: true,
  worstCycleMs: () => 2 * MINUTE,
  background: async (services, settings, signal) =>
    (await import('../features/scheduler/executor/executor.js')).competeForExecutorLease(
      services,
      settings,
      signal,
    ),
  createSteps: (services, settings) => ({
    dispatchProjects: async (step) =>
      (await loadDispatcher()).dispatchProjects(step, services, settings),
    reviewProjects: async (step) =>
      (await loadDispatcher()).reviewProjects(step, services, settings),
  }),
});

export type SchedulerSteps = StepsOf<typeof schedulerWorker>;
