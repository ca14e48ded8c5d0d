import { defineJobReaper } from './job-reaper.js';

/** Finds running jobs that have ended without a webhook, or whose runner never took them. */
export const orphanedRunnersWorker = defineJobReaper('orphaned-runners', 'running', '1m');
