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
import { PULSE_MEMO, type Sighting } from './memo.js';

/** Longer than a dead worker keeps a workflow to itself, so that a live one gets to answer. */
const QUERY_TIMEOUT_MS = 4 * SECOND;
const TAKEOVER_POLL_MS = 100;

/** What is known of a workflow that cannot speak for itself. */
export interface Silence {
  /**
   * `no-worker`: the workflow is running, but no worker process answers for it.
   * `stalled`: it is running, but the workers fail on it.
   */
  state: 'not-started' | 'stopped' | 'failed' | 'no-worker' | 'stalled';
  detail: string;
}

/** What Temporal knows of a workflow without asking a worker. Throws if Temporal is down. */
export async function sight<Pulse>(
  temporal: Temporal,
  workflowId: string,
  timeoutMs?: number,
): Promise<Sighting<Pulse>> {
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
        pulse: execution.memo?.[PULSE_MEMO] as Pulse | undefined,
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
  timeoutMs = QUERY_TIMEOUT_MS,
): Promise<{ answer: Status } | { silence: Silence }> {
  const stalled = (cause: string) =>
    ({
      silence: { state: 'stalled', detail: `Its workflow task keeps failing: ${cause}` },
    }) as const;
  const deadlineMs = Date.now() + timeoutMs;
  let sighting = await sight(temporal, workflowId, timeoutMs);
  while (sighting.kind === 'running' && sighting.type === TAKE_OVER && !sighting.taskFailure) {
    if (Date.now() > deadlineMs)
      return { silence: { state: 'no-worker', detail: NO_WORKER_ADVICE } };
    await pause(TAKEOVER_POLL_MS);
    sighting = await sight(temporal, workflowId, timeoutMs);
  }
  if (sighting.kind !== 'running')
    return { silence: { state: sighting.kind, detail: sighting.detail } };
  if (sighting.taskFailure !== undefined) return stalled(sighting.taskFailure);
  try {
    const ask = () => temporal.client.workflow.getHandle(workflowId).query<Status>(STATUS_QUERY);
    return { answer: await temporal.call(ask, timeoutMs) };
  } catch (error) {
    // The SDK gives this class to every query that a worker has failed.
    if (error instanceof QueryNotRegisteredError) return stalled(error.message);
    // The task may have begun to fail, or the workflow may have been replaced, while we waited.
    const later = await sight(temporal, workflowId, timeoutMs);
    if (later.kind !== 'running') return { silence: { state: later.kind, detail: later.detail } };
    if (later.taskFailure !== undefined) return stalled(later.taskFailure);
    if (later.startedAt > sighting.startedAt) return inspect(temporal, workflowId, timeoutMs);
    // Temporal has just answered, so the silence is the worker's.
    const { errorClass, message } = classifyError(error);
    const detail = isOutage(errorClass) ? NO_WORKER_ADVICE : `${NO_WORKER_ADVICE} ${message}`;
    return { silence: { state: 'no-worker', detail } };
  }
}
