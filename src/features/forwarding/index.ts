import { backlogOf } from '../../core/deliveries/store/backlogs.js';
import type { Feature } from '../../core/feature.js';
import {
  destinationSecret,
  destinationSettings,
  maskedDestination,
} from '../../core/outbox/settings.js';
import { path, withQuery } from '../../platform/pages/paths.js';

/** Posts deliveries to the user's webhook bots, as GitHub would. */
export const forwardingFeature: Feature = {
  settings: { destinations: destinationSettings },
  secretNames: ({ destinations }) => destinations.map(({ secretEnv }) => secretEnv),
  checkSecrets({ settings, secrets }) {
    for (const destination of settings.destinations) destinationSecret(destination, secrets);
  },
  maskSettings: ({ destinations }) => ({ destinations: destinations.map(maskedDestination) }),
  tiles: [
    {
      label: 'Pending forwards',
      href: withQuery(path('deliveries'), { forward: 'pending' }),
      count: backlogOf('owedForwards'),
    },
  ],
};
