import { createOutboxRelay, MAX_TICK_MS } from '../features/issues/outbox-relay.js';
import { MINUTE } from '../platform/duration.js';
import { section } from '../platform/settings/fields.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';
import { tickFields, tickingWindow } from '../runtime/windows/tick-window.js';

/** Moves a repository's outbox events to `issue-jobs`, in order and at least once. */
export const outboxRelayWorker = defineWorker({
  name: 'outbox-relay',
  summary: "moves a repository's issue events to the queue",
  scope: 'repository',
  settings: section(tickFields('5s')),
  worstCycleMs: ({ window }) => window + MAX_TICK_MS + MINUTE,
  window: tickingWindow,
  createSteps: (services, { sleepBetweenCycles }) => ({
    relayEvents: createOutboxRelay(services, sleepBetweenCycles),
  }),
});

export type OutboxRelaySteps = StepsOf<typeof outboxRelayWorker>;
