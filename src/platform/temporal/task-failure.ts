import type { WorkflowExecutionDescription } from '@temporalio/client';
import { SECOND } from '../duration.js';
import type { Temporal } from './connection.js';

/** A task that meets a signal while it closes its workflow fails once, and passes at once after. */
const RETRY_GRACE_MS = SECOND;
const EVENTS_READ = 50;
const MAX_CAUSE_CHARS = 500;

/** Why a running workflow's task keeps failing, if it does. It needs no worker. */
export async function readTaskFailure(
  temporal: Temporal,
  { workflowId, runId, raw: { pendingWorkflowTask: task } }: WorkflowExecutionDescription,
  timeoutMs?: number,
): Promise<string | undefined> {
  const attempt = task?.attempt ?? 1;
  const retriedAt =
    Number(task?.scheduledTime?.seconds ?? 0) * SECOND + (task?.scheduledTime?.nanos ?? 0) / 1e6;
  if (attempt < 2 || (attempt === 2 && Date.now() - retriedAt < RETRY_GRACE_MS)) return undefined;

  const { history } = await temporal.call(
    ({ workflowService, options: { namespace } }) =>
      workflowService.getWorkflowExecutionHistoryReverse({
        namespace,
        execution: { workflowId, runId },
        maximumPageSize: EVENTS_READ,
      }),
    timeoutMs,
  );
  // Workers report only the first failure. The later attempts time out.
  const last = history?.events?.find(
    (event) =>
      event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
  );
  const cause = last?.workflowTaskFailedEventAttributes?.failure?.message;
  return cause?.slice(0, MAX_CAUSE_CHARS) ?? 'No worker process has finished the task in time.';
}
