import { retryIdle } from '../features/pull-request-queue/idle/retry.js';
import { idleSettings } from '../features/pull-request-queue/settings.js';
import { MINUTE } from '../platform/duration.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';
import type { StepContext } from '../runtime/step.js';

/** Hands pull requests that the bot has processed, and that have since stalled, back to the bot. */
export const idlePullRequestsWorker = defineWorker({
  name: 'idle-pull-requests',
  summary: 'hands a stalled pull request back to the bot',
  settings: idleSettings,
  hasDryRun: true,
  repairs: ({ event, retried }) => ({ idle_retry: retried ?? Number(event === 'idle_retry') }),
  worstCycleMs: () => 2 * MINUTE,
  createSteps: (services, settings) => ({
    retryIdlePullRequests: (step: StepContext) => retryIdle(step, services, settings),
  }),
});

export type IdlePullRequestsSteps = StepsOf<typeof idlePullRequestsWorker>;
