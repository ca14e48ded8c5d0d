import { defineJobReaper } from './job-reaper.js';

/** No job stays queued for ever, even if its `completed` webhook never comes. */
export const staleQueuedJobsWorker = defineJobReaper('stale-queued-jobs', 'queued', '5m');
