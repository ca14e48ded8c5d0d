import type { ForwarderSteps } from '../activities/forwarder.js';
import { loop } from './loop.js';

export const forwarder = loop<ForwarderSteps>('forwarder', async ({ steps, window }) => ({
  event: 'forwarded',
  ...(await window(steps.forwardDeliveries)),
}));
