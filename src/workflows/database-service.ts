import type { DatabaseServiceSteps } from '../activities/database-service.js';
import { queueConsumed } from '../runtime/windows/window.js';
import { loop } from './loop.js';

export const databaseService = loop<DatabaseServiceSteps>(
  'database-service',
  async ({ steps, window, plan }) =>
    queueConsumed(await window(steps.storeDeliveries), plan.windowMs),
);
