import { retryIdle } from '../features/bots/idle/retry.js';
import { DAY, MINUTE } from '../platform/duration.js';
import { count, duration, loopFields, section } from '../platform/settings/fields.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';
import type { StepContext } from '../runtime/step.js';

/** Hands pull requests that the bot has processed, and that have since stalled, back to the bot. */
export const idlePullRequestsWorker = defineWorker({
  name: 'idle-pull-requests',
  summary: 'hands a stalled pull request back to the bot',
  settings: section({
    ...loopFields('1h'),
    retriesPerCycle: count(1, { max: 500 }).describe('How many due pull requests a cycle takes.'),
    idleStep: duration('1d', { maxMs: 365 * DAY }).describe(
      'The first retry is due after this long, the second after twice as long, and so on.',
    ),
    maxRetries: count(10, { max: 1000 }).describe('A pull request with this many is given up.'),
  }),
  hasDryRun: true,
  repairs: ({ event, retried }) => ({ idle_retry: retried ?? Number(event === 'idle_retry') }),
  worstCycleMs: () => 2 * MINUTE,
  createSteps: (services, settings) => ({
    retryIdlePullRequests: (step: StepContext) => retryIdle(step, services, settings),
  }),
});

export type IdlePullRequestsSteps = StepsOf<typeof idlePullRequestsWorker>;
