import type { MaintenanceSteps } from '../activities/maintenance.js';
import { NO_CREDENTIALS } from '../runtime/runs/run.js';
import { loop } from './loop.js';

export const maintenance = loop<MaintenanceSteps>(
  'maintenance',
  async ({ steps, attempt, fail }) => {
    const checks = await attempt(steps.checkQuietRuns());
    const reruns = await attempt(steps.rerequestCancelledRuns());
    fail(checks?.failure ?? reruns?.failure);
    const both = (name: string) => (checks?.counts[name] ?? 0) + (reruns?.counts[name] ?? 0);
    return {
      event: 'maintenance',
      conclusions_checked: both('answered'),
      corrected: both('corrected'),
      rerequested: both('rerequested'),
      would_rerequest: both('eligible'),
      failed: both('failed'),
      deferred: both('deferred'),
      github_calls: both('github_calls'),
      ...(checks === null && NO_CREDENTIALS),
    };
  },
);
