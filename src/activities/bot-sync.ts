import { worstReconcileMs } from '../core/repairs/reconciler.js';
import { botSyncSettings } from '../features/bots/settings.js';
import { syncPullRequests } from '../features/bots/subjects/pull-request/sync.js';
import { alignQueues, keepSyncing } from '../features/bots/sync.js';
import { MINUTE } from '../platform/duration.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';
import type { StepContext } from '../runtime/step.js';

/** Keeps the named bots' queues whole, and asks GitHub for what their pull requests are known to lack. */
export const botSyncWorker = defineWorker({
  name: 'bot-sync',
  summary: "fills gaps in the named bots' pull requests, and looks up silent checks",
  settings: botSyncSettings,
  repairs: ({ corrected }) => ({ pull_request_synced: corrected }),
  worstCycleMs: (settings) => worstReconcileMs(settings) + 2 * MINUTE,
  background: keepSyncing,
  createSteps: (services, settings) => ({
    alignQueues: (step: StepContext) => alignQueues(services, step),
    syncPullRequests: async (step: StepContext) =>
      services.github && syncPullRequests(step, services, settings),
  }),
});

export type BotSyncSteps = StepsOf<typeof botSyncWorker>;
