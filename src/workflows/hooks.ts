import type { HooksSteps } from '../activities/hooks.js';
import { loop } from './loop.js';

export const hooks = loop<HooksSteps>('hooks', async ({ steps, window, attempt }) => {
  const check = await attempt(steps.checkDeliveryLogs());
  // A check that failed for one source has still queued what it found in the others.
  const queued = check?.queued ?? (await attempt(steps.countQueued()));
  const consumed = await attempt(window(steps.recoverDeliveries));
  return {
    event: 'hooks',
    failed_deliveries_queued: queued ?? 0,
    check_skipped: check?.skipped !== undefined,
    consumed: consumed ?? 0,
    ...(check?.skipped && { skip_reason: check.skipped }),
    ...(check?.unfinished && { check_unfinished: true }),
  };
});
