import { worstReconcileMs } from '../core/repairs/reconciler.js';
import { checkQuietRuns } from '../features/workflow-runs/check-runs.js';
import { rerequestCancelledRuns } from '../features/workflow-runs/rerun.js';
import { maintenanceSettings } from '../features/workflow-runs/settings.js';
import { settleConflicts } from '../features/workflow-runs/state-conflicts.js';
import { countUnfinishedRuns } from '../features/workflow-runs/store.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';

/** Corrects workflow runs whose last event never came, and states that an event left in doubt. A step gives null if it has no credentials. */
export const maintenanceWorker = defineWorker({
  name: 'maintenance',
  summary: 'looks up runs that went quiet, and may re-request cancelled ones',
  settings: maintenanceSettings,
  hasDryRun: true,
  backlog: countUnfinishedRuns,
  repairs: ({ corrected, states_corrected, rerequested }) => ({
    state_corrected: states_corrected,
    run_corrected: corrected,
    run_rerequested: rerequested,
  }),
  worstCycleMs: (settings) => 3 * worstReconcileMs(settings),
  createSteps: (services, settings) => ({
    checkQuietRuns: async (step) => services.github && checkQuietRuns(step, services, settings),
    settleConflicts: async (step) => services.github && settleConflicts(step, services, settings),
    rerequestCancelledRuns: async (step) =>
      services.github && rerequestCancelledRuns(step, services, settings),
  }),
});

export type MaintenanceSteps = StepsOf<typeof maintenanceWorker>;
