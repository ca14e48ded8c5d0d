import { QueryNotRegisteredError, type Client } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import type { Database } from '../../platform/postgres/database.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import { readTaskFailure } from '../../platform/temporal/task-failure.js';
import { TAKE_OVER } from '../loops/contract.js';
import type { RunningWorkflow } from '../loops/memo.js';

const TERMINATE_EXISTING = 3;

type Execution = Pick<RunningWorkflow, 'workflowId' | 'runId'>;

/**
 * Why the workers cannot go on with this execution, if they cannot. A query makes one of them
 * replay it, unless the process that wrote the history is still there to answer from memory.
 */
export async function findReplayError(
  temporal: Temporal,
  { workflowId, runId }: Execution,
): Promise<string | undefined> {
  const handle = temporal.client.workflow.getHandle(workflowId, runId);
  const description = await temporal.call(() => handle.describe());
  // A query would only queue up behind the task.
  if (description.raw.pendingWorkflowTask) return readTaskFailure(temporal, description);
  return temporal
    .call(() => handle.query('__stack_trace'))
    .then(
      () => undefined,
      // The SDK gives this class to every query that a worker has failed.
      (error: unknown) => (error instanceof QueryNotRegisteredError ? error.message : undefined),
    );
}

/**
 * Replaces the execution with a `takeOver` workflow. False if it has ended, must finish first, or is
 * being replaced by another process.
 *
 * Temporal ends whichever execution has the id by then, and cannot be told which one is meant. A
 * second request would thus end the successor, and lose the signals that it has had. So the look
 * and the request are made under a lock, and under one deadline, which comes before PostgreSQL takes
 * the lock from a frozen process.
 */
export function startTakeover(
  db: Database,
  temporal: Temporal,
  { workflowId, runId }: Execution,
): Promise<boolean> {
  async function replace({ workflow, workflowService, options }: Client): Promise<boolean> {
    const { status, raw } = await workflow.getHandle(workflowId, runId).describe();
    // Ending a dispatch would kill the scheduled command that its activity is running.
    const runsCommand = workflowId.startsWith('project:') && Boolean(raw.pendingActivities?.length);
    if (status.name !== 'RUNNING' || runsCommand) return false;
    await workflowService.startWorkflowExecution({
      namespace: options.namespace,
      identity: options.identity,
      workflowId,
      workflowType: { name: TAKE_OVER },
      taskQueue: { name: temporal.taskQueue },
      input: { payloads: [defaultPayloadConverter.toPayload({ runId })] },
      memo: raw.workflowExecutionInfo?.memo,
      // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- not exported by the SDK
      workflowIdConflictPolicy: TERMINATE_EXISTING,
      // A retry makes the same request, which Temporal takes once.
      requestId: runId,
    });
    return true;
  }

  return db.transaction(async (sql) => {
    const locked = await sql.query(
      `SELECT WHERE pg_try_advisory_xact_lock(hashtext('hookwarden takeover'), hashtext($1))`,
      [workflowId],
    );
    return locked.length > 0 && temporal.call(replace);
  });
}
