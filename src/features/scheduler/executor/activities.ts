import { Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { whenAborted } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { classifyError } from '../../../platform/errors.js';
import { retryUntilAvailable } from '../../../platform/retry.js';
import type { Temporal } from '../../../platform/temporal/connection.js';
import { isRunning, type Execution } from '../dispatch-client.js';
import type { Dispatch, DispatchResult } from '../rules/dispatch.js';
import { runJobs, runSchedule, type Executor } from './project-run.js';

interface ActiveRun {
  runId: string;
  controller: AbortController;
  result: Promise<DispatchResult>;
}

export type ExecutorActivities = ReturnType<typeof createExecutorActivities>['activities'];

/**
 * An activity only follows a run, which belongs to the executor. So when an outage of Temporal
 * times the activity out, the command goes on, and the retry finds it and follows it again.
 */
export function createExecutorActivities(executor: Executor, temporal: Temporal) {
  const activeRuns = new Map<string, ActiveRun>();

  function join(
    { workflowId, runId }: Execution,
    dispatch: Dispatch,
    run: typeof runJobs,
  ): ActiveRun {
    const earlier = activeRuns.get(workflowId);
    if (earlier?.runId === runId) return earlier;
    // Its workflow has ended, or this one could not have the id. Its command must end first.
    earlier?.controller.abort();
    const controller = new AbortController();
    const result = Promise.allSettled([earlier?.result]).then(() =>
      run(executor, { ...dispatch, dispatchId: runId, cancel: controller.signal }),
    );
    const activeRun = { runId, controller, result };
    activeRuns.set(workflowId, activeRun);
    void Promise.allSettled([result]).then(() => {
      if (activeRuns.get(workflowId) === activeRun) activeRuns.delete(workflowId);
    });
    return activeRun;
  }

  /** An activity gets the same cancellation for a timeout as for a terminated workflow. */
  async function cancelIfTerminated(
    execution: Execution,
    { controller }: ActiveRun,
  ): Promise<void> {
    const ask = () => isRunning(temporal, execution);
    const running = await retryUntilAvailable(
      'Temporal',
      executor.log,
      executor.shutdown,
      ask,
    ).catch(() => true);
    if (running === false) controller.abort();
  }

  async function follow(dispatch: Dispatch, run: typeof runJobs): Promise<DispatchResult> {
    const activity = Context.current();
    const execution = activity.info.workflowExecution as Execution;
    const activeRun = join(execution, dispatch, run);
    const heartbeat = setInterval(() => activity.heartbeat(), SECOND / 2);
    const settled = Promise.allSettled([activeRun.result]);
    try {
      await Promise.race([settled, whenAborted(activity.cancellationSignal)]);
      if (activity.cancellationDetails?.cancelRequested) {
        activeRun.controller.abort();
        await settled;
        throw new CancelledFailure('The run was cancelled');
      }
      if (executor.shutdown.aborted) {
        await settled;
        throw ApplicationFailure.create({ message: 'The executor stopped', category: 'BENIGN' });
      }
      if (activity.cancellationSignal.aborted) {
        void cancelIfTerminated(execution, activeRun);
        throw activity.cancellationSignal.reason;
      }
      return await activeRun.result.catch((error: unknown) => {
        // The next tick is the retry.
        const { message, errorClass } = classifyError(error);
        throw ApplicationFailure.nonRetryable(message, errorClass);
      });
    } finally {
      clearInterval(heartbeat);
    }
  }

  return {
    activities: {
      runSchedule: (dispatch: Dispatch) => follow(dispatch, runSchedule),
      runJobs: (dispatch: Dispatch) => follow(dispatch, runJobs),
    },
    idle: () => Promise.allSettled([...activeRuns.values()].map(({ result }) => result)),
  };
}
