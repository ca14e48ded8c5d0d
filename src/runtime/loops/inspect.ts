import {
  QueryNotRegisteredError,
  WorkflowFailedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { classifyError, isOutage } from '../../platform/errors.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import { readTaskFailure } from '../../platform/temporal/task-failure.js';
import { NO_WORKER_ADVICE, STATUS_QUERY, TAKE_OVER } from './contract.js';
import { STATUS_MEMO_KEY, type WorkflowDescription } from './memo.js';

/** Longer than the sticky queue's timeout, so that a live worker can answer for a crashed one. */
const QUERY_TIMEOUT_MS = 4 * SECOND;
const TAKEOVER_POLL_MS = 100;

/** Why a workflow gave no answer to the `status` query. */
export interface NoAnswer {
  /**
   * `no-worker`: the workflow is running, but no worker process answers for it.
   * `stalled`: it is running, but the workers fail on it.
   */
  state: 'not-started' | 'stopped' | 'failed' | 'no-worker' | 'stalled';
  detail: string;
}

/** What Temporal knows of a workflow without asking a worker. Throws if Temporal is down. */
export async function describeWorkflow<Memo>(
  temporal: Temporal,
  workflowId: string,
  timeoutMs?: number,
): Promise<WorkflowDescription<Memo>> {
  const handle = temporal.client.workflow.getHandle(workflowId);
  let execution;
  try {
    execution = await temporal.call(() => handle.describe(), timeoutMs);
  } catch (error) {
    if (error instanceof WorkflowNotFoundError)
      return { kind: 'not-started', detail: 'It has not been started.' };
    throw error;
  }

  switch (execution.status.name) {
    case 'RUNNING':
    case 'CONTINUED_AS_NEW':
      return {
        kind: 'running',
        type: execution.type,
        startedAt: execution.startTime,
        memo: execution.memo?.[STATUS_MEMO_KEY] as Memo | undefined,
        taskFailure: await readTaskFailure(temporal, execution, timeoutMs),
      };
    case 'FAILED': {
      const error: unknown = await temporal
        .call(() => handle.result(), timeoutMs)
        .catch((caught: unknown) => caught);
      if (!(error instanceof WorkflowFailedError)) throw error;
      return { kind: 'failed', detail: error.cause?.message ?? error.message };
    }
    default:
      return {
        kind: 'stopped',
        detail: 'Stopped. The next start of a worker process starts it if it is enabled.',
      };
  }
}

/** A workflow's answer to the `status` query, or why there is none. Throws if Temporal is down. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- as in the SDK's query()
export async function inspect<Status>(
  temporal: Temporal,
  workflowId: string,
): Promise<{ answer: Status } | { noAnswer: NoAnswer }> {
  const noAnswer = (state: NoAnswer['state'], detail: string) => ({ noAnswer: { state, detail } });
  const stalled = (cause: string) =>
    noAnswer('stalled', `Its workflow task keeps failing: ${cause}`);
  const deadlineMs = Date.now() + QUERY_TIMEOUT_MS;
  let description = await describeWorkflow(temporal, workflowId, QUERY_TIMEOUT_MS);
  while (
    description.kind === 'running' &&
    description.type === TAKE_OVER &&
    !description.taskFailure
  ) {
    if (Date.now() > deadlineMs) return noAnswer('no-worker', NO_WORKER_ADVICE);
    await pause(TAKEOVER_POLL_MS);
    description = await describeWorkflow(temporal, workflowId, QUERY_TIMEOUT_MS);
  }
  if (description.kind !== 'running') return noAnswer(description.kind, description.detail);
  if (description.taskFailure !== undefined) return stalled(description.taskFailure);
  try {
    const ask = () => temporal.client.workflow.getHandle(workflowId).query<Status>(STATUS_QUERY);
    return { answer: await temporal.call(ask, QUERY_TIMEOUT_MS) };
  } catch (error) {
    // The SDK gives this class to every query that a worker has failed.
    if (error instanceof QueryNotRegisteredError) return stalled(error.message);
    // The task may have begun to fail, or the workflow may have been replaced, while we waited.
    const later = await describeWorkflow(temporal, workflowId, QUERY_TIMEOUT_MS);
    if (later.kind !== 'running') return noAnswer(later.kind, later.detail);
    if (later.taskFailure !== undefined) return stalled(later.taskFailure);
    if (later.startedAt > description.startedAt) return inspect(temporal, workflowId);
    // Temporal has just answered, so it is the worker that does not.
    const { errorClass, message } = classifyError(error);
    const detail = isOutage(errorClass) ? NO_WORKER_ADVICE : `${NO_WORKER_ADVICE} ${message}`;
    return noAnswer('no-worker', detail);
  }
}
