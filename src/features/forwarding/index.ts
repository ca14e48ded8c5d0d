import { z } from 'zod';
import { backlogOf } from '../../core/deliveries/store/backlogs.js';
import type { Feature } from '../../core/feature.js';
import {
  destinationSecret,
  destinationSettings,
  maskedDestination,
} from '../../core/outbox/settings.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import { destinationsCommand } from './command.js';
import { destinationsHealth } from './health.js';
import { destinationMetrics } from './metrics.js';
import { destinationsPage } from './page.js';
import { destinationsRoutes } from './routes.js';
import { addUntakenForwards } from './why.js';

/** Posts deliveries to the user's webhook bots, as GitHub would. */
export const forwardingFeature: Feature = {
  settings: { destinations: destinationSettings },
  secretNames: ({ destinations }) => destinations.map(({ secretEnv }) => secretEnv),
  checkSecrets({ settings, secrets }) {
    for (const destination of settings.destinations) destinationSecret(destination, secrets);
  },
  maskSettings: ({ destinations }) => ({
    destinations: z.encode(destinationSettings, destinations.map(maskedDestination)),
  }),
  routes: [destinationsRoutes],
  pages: [destinationsPage],
  menu: { Destinations: 'destinations' },
  commands: [destinationsCommand],
  metrics: { destinations: destinationMetrics },
  health: destinationsHealth,
  healthSubjectPrefix: 'destination:',
  extendWhy: addUntakenForwards,
  tiles: [
    {
      label: 'Pending forwards',
      href: withQuery(path('deliveries'), { forward: 'pending' }),
      count: backlogOf('pendingForwards'),
    },
  ],
};
