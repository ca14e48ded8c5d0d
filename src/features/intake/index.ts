import { z } from 'zod';
import type { Feature } from '../../core/feature.js';
import { sendCommand } from './send-command.js';

/** Takes webhooks and relayed deliveries, and stores each before it answers. */
export const intakeFeature: Feature = {
  variables: { RELAY_SOCKET: { schema: z.string().optional() } },
  listen: async (parts) => (await import('./listen.js')).startIntake(parts),
  commands: [(load) => sendCommand(load).helpGroup('Try and check:')],
};

declare module '../../platform/settings/variables.js' {
  interface FeatureVariables {
    RELAY_SOCKET?: string;
  }
}
