import { setMaxListeners } from 'node:events';
import { Context } from '@temporalio/activity';
import { ApplicationFailure, ApplicationFailureCategory } from '@temporalio/common';
import { pause, whenAborted } from '../platform/deadline.js';
import { describeDuration, SECOND } from '../platform/duration.js';
import { ClassedError, classifyError } from '../platform/errors.js';
import type { Logger } from '../platform/log.js';
import { cancellations } from './cancellations.js';
import type { Run } from './runs/run.js';

/** The first argument of every step. */
export interface StepContext {
  run: Run;
  /** Puts the run's id on each line. */
  log: Logger;
  /** Aborts on `stop`, on shutdown and at the step's time limit. Wind down within a second. */
  signal: AbortSignal;
  /** What an earlier attempt of this step saved before it was cut off. */
  savedProgress: unknown;
  saveProgress: (progress: unknown) => void;
}

export type Step = (context: StepContext, ...args: never[]) => Promise<unknown>;

/** Steps as a workflow calls them: without the context. */
export type StepCalls<Steps> = {
  [Name in keyof Steps]: Steps[Name] extends (
    context: StepContext,
    ...args: infer Args
  ) => Promise<infer Result>
    ? (...args: Args) => Promise<Result>
    : never;
};

// The SDK throttles heartbeats. A cancellation arrives only in the reply to one that it sends.
const HEARTBEAT_MS = SECOND / 2;
/** For a loop's step, which is told when a cancellation waits. It is under half of its timeout. */
const TOLD_HEARTBEAT_MS = 3.5 * SECOND;
// Hundreds of steps may have a longer heartbeat timeout than this. They heartbeat less often, to
// save the calls that the SDK would drop anyway.
const SLOW_TIMEOUT_MS = 20 * SECOND;
const SLOW_HEARTBEAT_MS = 27 * SECOND;
const WIND_DOWN_MS = SECOND;

/** Turns a step into an activity that heartbeats, keeps to its limit and classifies its error. */
export function stepActivity(step: Step, log: Logger) {
  return (run: Run, limitMs: number, ...args: never[]) =>
    supervise(
      limitMs,
      (attempt) => step({ ...attempt, run, log: runLogger(log, run) }, ...args),
      TOLD_HEARTBEAT_MS,
    );
}

export function runLogger(log: Logger, { runId, worker, repository }: Run): Logger {
  return log.child({ run_id: runId, worker, ...(repository !== null && { repository }) });
}

export async function supervise<T>(
  limitMs: number,
  work: (attempt: Omit<StepContext, 'run' | 'log'>) => Promise<T>,
  heartbeatMs = 2 * HEARTBEAT_MS,
): Promise<T> {
  const activity = Context.current();
  const savedProgress: unknown = activity.info.heartbeatDetails;
  let progress = savedProgress;
  const timeoutMs = activity.info.heartbeatTimeoutMs ?? 0;
  const beatEvery = (ms: number) => setInterval(() => activity.heartbeat(progress), ms);
  let heartbeat = beatEvery(
    timeoutMs > SLOW_TIMEOUT_MS
      ? Math.min(timeoutMs * 0.7, SLOW_HEARTBEAT_MS)
      : Math.min(heartbeatMs, Math.max(timeoutMs * 0.45, HEARTBEAT_MS)),
  );
  function expectCancellation(workflowId: string): void {
    if (workflowId !== activity.info.workflowExecution?.workflowId) return;
    clearInterval(heartbeat);
    heartbeat = beatEvery(HEARTBEAT_MS);
  }
  cancellations.on('workflow', expectCancellation);

  const controller = new AbortController();
  const { signal } = controller;
  // Each request that a step has under way listens to it.
  setMaxListeners(0, signal);
  const overdue = `${activity.info.activityType} ran past its limit of ${describeDuration(limitMs)}`;
  const limit = setTimeout(() => controller.abort(new ClassedError('network', overdue)), limitMs);
  const cancelled = activity.cancellationSignal;
  void whenAborted(cancelled).then(() => controller.abort(cancelled.reason));
  const abandoned = whenAborted(signal).then(async () => {
    await pause(WIND_DOWN_MS);
    throw signal.reason;
  });

  try {
    const result = await Promise.race([
      work({ signal, savedProgress, saveProgress: (latest) => (progress = latest) }),
      abandoned,
    ]);
    // After `stop` a partial result is the result. After a shutdown, another process finishes it.
    if (signal.aborted && !activity.cancellationDetails?.cancelRequested) throw signal.reason;
    return result;
  } catch (error) {
    if (cancelled.aborted) {
      activity.heartbeat(progress);
      throw cancelled.reason;
    }
    const { errorClass, message, retryAfterMs } = classifyError(
      signal.aborted ? signal.reason : error,
    );
    throw ApplicationFailure.create({
      type: errorClass,
      message,
      details: retryAfterMs === undefined ? [] : [retryAfterMs],
      nonRetryable: true,
      // The run logs its failure, with its id. This keeps the SDK from logging it again without.
      category: ApplicationFailureCategory.BENIGN,
    });
  } finally {
    clearInterval(heartbeat);
    cancellations.off('workflow', expectCancellation);
    clearTimeout(limit);
  }
}
