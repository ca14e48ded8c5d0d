import { defineJobReaper } from '../features/runner-jobs/reaper.js';

/** Finds running jobs that have ended unheard, or whose runner never took them. */
export const orphanedRunnersWorker = defineJobReaper('orphaned-runners', 'running', '1m');
