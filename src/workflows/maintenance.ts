import type { MaintenanceSteps } from '../activities/maintenance.js';
import { NO_CREDENTIALS } from '../runtime/runs/run.js';
import { loop } from './loop.js';

export const maintenance = loop<MaintenanceSteps>(
  'maintenance',
  async ({ steps, attempt, fail }) => {
    const checks = await attempt(steps.checkQuietRuns());
    const reruns = await attempt(steps.rerequestCancelledRuns());
    const states = await attempt(steps.settleConflicts());
    fail(checks?.failure ?? reruns?.failure ?? states?.failure);
    const both = (name: string) => (checks?.counts[name] ?? 0) + (reruns?.counts[name] ?? 0);
    const all = (name: string) => both(name) + (states?.counts[name] ?? 0);
    return {
      event: 'maintenance',
      conclusions_checked: both('answered'),
      corrected: both('corrected'),
      rerequested: both('rerequested'),
      would_rerequest: both('eligible'),
      states_corrected: states?.counts.corrected ?? 0,
      failed: all('failed'),
      deferred: all('deferred'),
      github_calls: all('github_calls'),
      ...(checks === null && NO_CREDENTIALS),
    };
  },
);
