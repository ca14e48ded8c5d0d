import { z } from 'zod';
import { countPendingForwards } from '../../core/deliveries/store/backlogs.js';
import type { Feature } from '../../core/feature.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import applyHook from './apply-hook.js';
import { destinationsCommand } from './command.js';
import {
  destinationSecret,
  destinationSettings,
  maskedDestination,
} from './destination-settings.js';
import { checkDestinations } from './doctor.js';
import { destinationsHealth } from './health.js';
import { destinationMetrics } from './metrics.js';
import { destinationsPage, forwardsAddress, pausedDestinations } from './page.js';
import { destinationsRoutes } from './routes.js';
import { declareScopes } from './store/enqueue.js';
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
  applyHook: ({ settings: { destinations } }) =>
    destinations.length > 0 ? applyHook(destinations) : undefined,
  beforeApplying: ({ db, config }) => declareScopes(db, config.settings.destinations),
  destinations: ({ settings }) => settings.destinations,
  needs: ({ settings }) => ({
    events: settings.destinations.flatMap(({ name, events }) =>
      events.map((event) => ({ name: event.replace(/\..*/, ''), by: `the destination ${name}` })),
    ),
  }),
  doctor: checkDestinations,
  routes: [destinationsRoutes],
  pages: [destinationsPage],
  menu: { Destinations: 'destinations' },
  commands: [destinationsCommand],
  metrics: { destinations: destinationMetrics },
  health: destinationsHealth,
  healthSubjectPrefix: 'destination:',
  alertPages: {
    destination: () => path('destinations'),
    forwards: (name = '') => forwardsAddress(name, 'set_aside'),
  },
  notices: pausedDestinations,
  extendWhy: addUntakenForwards,
  tiles: [
    {
      label: 'Pending forwards',
      href: withQuery(path('deliveries'), { forward: 'pending' }),
      count: countPendingForwards,
    },
  ],
};
