import { QueryNotRegisteredError } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { SECOND } from '../../platform/duration.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import { readTaskFailure } from '../../platform/temporal/task-failure.js';
import { TAKE_OVER } from '../loops/contract.js';
import type { RunningWorkflow } from '../loops/memo.js';
import { CHECK_WORKERS } from './older-worker.js';

const TERMINATE_EXISTING = 3;
const ACTIVITY_TASK_QUEUE = 2;
/** It runs some hundred activities, which a busy server does not finish in a few seconds. */
const CHECK_LIMIT_MS = 90 * SECOND;

type Execution = Pick<RunningWorkflow, 'workflowId' | 'runId'>;

const describe = (temporal: Temporal, { workflowId, runId }: Execution) =>
  temporal.call(({ workflow }) => workflow.getHandle(workflowId, runId).describe());

/**
 * Why the workers cannot go on with this execution, if they cannot. A query makes one of them
 * replay it, unless the process that wrote the history is still there to answer from memory.
 */
export async function findReplayError(
  temporal: Temporal,
  execution: Execution,
): Promise<string | undefined> {
  const description = await describe(temporal, execution);
  // A query would only queue up behind the task.
  if (description.raw.pendingWorkflowTask) return readTaskFailure(temporal, description);
  const handle = temporal.client.workflow.getHandle(execution.workflowId, execution.runId);
  return temporal
    .call(() => handle.query('__stack_trace'))
    .then(
      () => undefined,
      // The SDK gives this class to every query that a worker has failed.
      (error: unknown) => (error instanceof QueryNotRegisteredError ? error.message : undefined),
    );
}

/** Replaces the execution with a `takeOver` workflow. False if it has ended, or must finish first. */
export async function startTakeover(
  temporal: Temporal,
  { workflowId, runId }: Execution,
): Promise<boolean> {
  const { status, raw } = await describe(temporal, { workflowId, runId });
  // Ending a dispatch would kill the scheduled command that its activity is running.
  const runsCommand = workflowId.startsWith('project:') && Boolean(raw.pendingActivities?.length);
  if (status.name !== 'RUNNING' || runsCommand) return false;
  await temporal.call(({ workflowService, options: { namespace, identity } }) =>
    workflowService.startWorkflowExecution({
      namespace,
      identity,
      workflowId,
      workflowType: { name: TAKE_OVER },
      taskQueue: { name: temporal.taskQueue },
      input: { payloads: [defaultPayloadConverter.toPayload({ runId })] },
      memo: raw.workflowExecutionInfo?.memo,
      // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- not exported by the SDK
      workflowIdConflictPolicy: TERMINATE_EXISTING,
      // Processes that try at the same time make the same request, which Temporal takes once.
      requestId: runId,
    }),
  );
  return true;
}

/** The build id of each worker process that has polled for activities in the last minutes. */
export async function listWorkerBuilds(temporal: Temporal): Promise<string[]> {
  const { pollers } = await temporal.call(({ workflowService, options: { namespace } }) =>
    workflowService.describeTaskQueue({
      namespace,
      taskQueue: { name: temporal.taskQueue },
      // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- not exported by the SDK
      taskQueueType: ACTIVITY_TASK_QUEUE,
    }),
  );
  return pollers.map((poller) => poller.workerVersionCapabilities?.buildId ?? '');
}

/** False also if the check could not be finished. */
export function olderWorkersHaveLeft(temporal: Temporal, workers: number): Promise<boolean> {
  const check = temporal.call(
    ({ workflow }) =>
      workflow.execute<(workers: number) => Promise<boolean>>(CHECK_WORKERS, {
        workflowId: CHECK_WORKERS,
        taskQueue: temporal.taskQueue,
        args: [workers],
        workflowIdConflictPolicy: 'USE_EXISTING',
        // An older worker that gets the task keeps it until it times out.
        workflowTaskTimeout: 2 * SECOND,
        workflowExecutionTimeout: CHECK_LIMIT_MS,
      }),
    CHECK_LIMIT_MS + 5 * SECOND,
  );
  return check.catch(() => false);
}
