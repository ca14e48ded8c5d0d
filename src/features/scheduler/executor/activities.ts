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

interface Flight {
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
  const flights = new Map<string, Flight>();

  function join({ workflowId, runId }: Execution, dispatch: Dispatch, run: typeof runJobs): Flight {
    const earlier = flights.get(workflowId);
    if (earlier?.runId === runId) return earlier;
    // Its workflow has ended, or this one could not have the id. Its command must end first.
    earlier?.controller.abort();
    const controller = new AbortController();
    const result = Promise.allSettled([earlier?.result]).then(() =>
      run(executor, { ...dispatch, dispatchId: runId, cancel: controller.signal }),
    );
    const flight = { runId, controller, result };
    flights.set(workflowId, flight);
    void Promise.allSettled([result]).then(() => {
      if (flights.get(workflowId) === flight) flights.delete(workflowId);
    });
    return flight;
  }

  /** Temporal tells an activity the same of a timeout as of a terminated workflow. */
  async function cancelIfTerminated(execution: Execution, { controller }: Flight): Promise<void> {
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
    const flight = join(execution, dispatch, run);
    const heartbeat = setInterval(() => activity.heartbeat(), SECOND / 2);
    const settled = Promise.allSettled([flight.result]);
    try {
      await Promise.race([settled, whenAborted(activity.cancellationSignal)]);
      if (activity.cancellationDetails?.cancelRequested) {
        flight.controller.abort();
        await settled;
        throw new CancelledFailure('The run was cancelled');
      }
      if (executor.shutdown.aborted) {
        await settled;
        throw ApplicationFailure.create({ message: 'The executor stopped', category: 'BENIGN' });
      }
      if (activity.cancellationSignal.aborted) {
        void cancelIfTerminated(execution, flight);
        throw activity.cancellationSignal.reason;
      }
      return await flight.result.catch((error: unknown) => {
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
    idle: () => Promise.allSettled([...flights.values()].map(({ result }) => result)),
  };
}
