import type { BackgroundTask } from '../../../runtime/health/report.js';

/** It is apart from the executor, so that the list of features does not load Temporal's worker. */
export const LEASE_TASK: BackgroundTask = {
  name: 'scheduler-lease',
  title: "The scheduler's executor lease",
};
