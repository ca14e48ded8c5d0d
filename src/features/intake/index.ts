import type { Feature } from '../../core/feature.js';
import { sendCommand } from './send-command.js';

/** Takes webhooks and relayed deliveries, and stores each before it answers. `server.ts` starts it. */
export const intakeFeature: Feature = {
  commands: [(load) => sendCommand(load).helpGroup('Try and check:')],
};
