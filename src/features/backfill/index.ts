import type { Feature } from '../../core/feature.js';
import { backfillCommand } from './command.js';

/** Loads what is open at GitHub into the state tables, and corrects rows that GitHub has closed. */
export const backfillFeature: Feature = {
  routes: [async (api, parts) => (await import('./routes.js')).backfillRoutes(api, parts)],
  commands: [backfillCommand],
};
