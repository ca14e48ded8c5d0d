import type { CleanupSteps } from '../activities/cleanup.js';
import { NO_CREDENTIALS } from '../runtime/runs/run.js';
import { loop } from './loop.js';

// The count of a step that failed is null.
export const cleanup = loop<CleanupSteps>('cleanup', async ({ steps, window, attempt }) => {
  const deleted = await attempt(steps.deleteOldRows());
  const meta = await attempt(steps.syncHookRanges());
  const consumed = await attempt(window(steps.drainForbidden));
  const runsDeleted = await attempt(steps.deleteSucceededRuns());
  return {
    event: 'cleanup',
    github_rows_deleted: deleted?.deliveries ?? null,
    other_rows_deleted: deleted?.others ?? null,
    meta_hook_ranges: meta?.ranges ?? null,
    forbidden_consumed: consumed ?? null,
    workflow_runs_deleted: runsDeleted ?? null,
    ...(meta?.skipped && NO_CREDENTIALS),
  };
});
