import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import { SECOND } from '../../platform/duration.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import {
  DISPATCH_TYPES,
  dispatchId,
  hostTaskQueue,
  type Dispatch,
  type DispatchKind,
} from './rules/dispatch.js';
import type { Project } from './rules/project.js';

/** A tick makes hundreds of these calls at once. */
const START_TIMEOUT_MS = 15 * SECOND;

export interface Execution {
  workflowId: string;
  runId: string;
}

export interface Tick {
  id: string;
  at: string;
  executorWaitMs: number;
}

/** Starts a project's run, and does not wait for it. Undefined if an earlier one is under way. */
export async function startDispatch(
  temporal: Temporal,
  { id, name, host }: Pick<Project, 'id' | 'name' | 'host'>,
  kind: DispatchKind,
  tick: Tick,
): Promise<Execution | undefined> {
  const { taskQueue } = temporal;
  const workflowId = dispatchId(name, kind);
  const input: Dispatch = {
    projectId: id,
    hostQueue: hostTaskQueue(taskQueue, host),
    executorWaitMs: tick.executorWaitMs,
    tickAt: tick.at,
  };
  return temporal.call(async ({ workflow }) => {
    try {
      const options = { workflowId, taskQueue, args: [input], memo: { tick: tick.id } };
      const handle = await workflow.start(DISPATCH_TYPES[kind], options);
      return { workflowId, runId: handle.firstExecutionRunId };
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      // An earlier attempt at this very tick may have started it.
      const { memo, runId } = await workflow.getHandle(workflowId).describe();
      return memo?.tick === tick.id ? { workflowId, runId } : undefined;
    }
  }, START_TIMEOUT_MS);
}

export async function isRunning(temporal: Temporal, execution: Execution): Promise<boolean> {
  const handle = temporal.client.workflow.getHandle(execution.workflowId, execution.runId);
  try {
    return (await temporal.call(() => handle.describe())).status.name === 'RUNNING';
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}
