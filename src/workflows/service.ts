import type { ServiceSteps } from '../activities/service.js';
import { queueConsumed } from '../runtime/windows/window.js';
import { loop } from './loop.js';

export const service = loop<ServiceSteps>('service', async ({ steps, window, plan }) => {
  const outcome = await window(steps.applyDeliveries);
  return { ...queueConsumed(outcome, plan.windowMs), peak_hours: plan.peakHours };
});
