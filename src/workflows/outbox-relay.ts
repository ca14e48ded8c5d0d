import type { OutboxRelaySteps } from '../activities/outbox-relay.js';
import { loop } from './loop.js';

export const outboxRelay = loop<OutboxRelaySteps>(
  'outbox-relay',
  async ({ run, steps, window }) => ({
    event: 'outbox_relayed',
    repository: run.repository,
    relayed: 0,
    ...(await window(steps.relayEvents)),
  }),
);
