import { ActivityCancellationType, proxyActivities } from '@temporalio/workflow';
import type { SchedulerSteps } from '../activities/scheduler.js';
import type { ExecutorActivities } from '../features/scheduler/executor/executor.js';
import type { Dispatch } from '../features/scheduler/rules/dispatch.js';
import { DAY, SECOND } from '../platform/duration.js';
import { loop } from './loop.js';

export const scheduler = loop<SchedulerSteps>('scheduler', async ({ steps, fail, attempt }) => {
  const { counts, failure } = await steps.dispatchProjects();
  fail(failure);
  return { event: 'projects_dispatched', ...counts, ...(await attempt(steps.reviewProjects())) };
});

// One activity each, whatever the number of commands: a hundred of these start every minute.
export const projectSchedule = (dispatch: Dispatch) => executorOf(dispatch).runSchedule(dispatch);
export const projectJobs = (dispatch: Dispatch) => executorOf(dispatch).runJobs(dispatch);

function executorOf({ hostQueue, executorWaitMs }: Dispatch) {
  return proxyActivities<ExecutorActivities>({
    taskQueue: hostQueue,
    scheduleToStartTimeout: executorWaitMs,
    // Each command has its own limit, and the wait for a slot has none.
    startToCloseTimeout: 365 * DAY,
    heartbeatTimeout: 12 * SECOND,
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    // The next executor goes on with what a crash or a deploy left undone.
    retry: { initialInterval: SECOND, backoffCoefficient: 1, maximumAttempts: 25 },
  });
}
