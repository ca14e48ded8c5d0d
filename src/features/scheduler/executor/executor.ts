import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { pause, whenAborted, withDeadline } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { classifyError } from '../../../platform/errors.js';
import { createPinger } from '../../../platform/healthchecks/pinger.js';
import { retryUntilAvailable } from '../../../platform/retry.js';
import type { Temporal } from '../../../platform/temporal/connection.js';
import { temporalOptions } from '../../../platform/temporal/options.js';
import type { Services } from '../../../runtime/services.js';
import { pollActivities } from '../../../runtime/supervision/poller.js';
import { isRunning, type Execution } from '../dispatch-client.js';
import { hostTaskQueue, type Dispatch, type DispatchResult } from '../rules/dispatch.js';
import { hostOf, type SchedulerSettings } from '../settings.js';
import { acquireHostLease, releaseHostLease, type HostLease } from '../store/hosts.js';
import { ownSelectors } from './environment.js';
import { LEASE_TASK } from './lease-task.js';
import { interruptOpenRuns, runJobs, runSchedule, type Executor } from './project-run.js';
import { createSlots } from './slots.js';

const RENEWALS_PER_LEASE = 5;
/** A run that waits for a slot is an activity too, and must never keep another from starting. */
const MAX_RUNS = 10_000;
const SHUTDOWN_WAIT_MS = SECOND / 2;

/**
 * Every worker process competes for its host's lease, and the holder is the host's executor. While
 * PostgreSQL is down it keeps its commands running, and can start no others.
 */
export async function competeForExecutorLease(
  services: Services,
  settings: SchedulerSettings,
  signal: AbortSignal,
): Promise<void> {
  const { db, log, failures } = services;
  const renewals = failures.counter(LEASE_TASK);
  const leaseMs = settings.executorLease;
  const lease = { host: hostOf(settings), executorId: randomUUID() };
  const selectors = ownSelectors();
  let serving: { controller: AbortController; ended: Promise<void> } | undefined;
  let holdOffUntilMs = 0;
  const stopServing = () => serving?.controller.abort();
  signal.addEventListener('abort', stopServing);

  function begin() {
    const controller = new AbortController();
    const ended = serveHost(services, settings, lease, controller)
      .catch((err: unknown) => log.warn({ err }, 'the executor failed, and starts again'))
      .finally(() => (serving = undefined));
    serving = { controller, ended };
  }

  async function renew() {
    const mayTakeOver = performance.now() >= holdOffUntilMs;
    const holding = acquireHostLease(db, lease, { leaseMs, mayTakeOver, selectors });
    const held = await withDeadline(holding, leaseMs / 2, 'PostgreSQL');
    if (!held) stopServing();
    else if (held.hasProjects && !serving && !signal.aborted) begin();
    return true;
  }

  while (!signal.aborted) {
    // An outage keeps the holder from renewing too. It gets a whole lease to do so.
    if (!(await renewals.watch(renew()))) holdOffUntilMs = performance.now() + leaseMs;
    await pause(leaseMs / RENEWALS_PER_LEASE, signal);
  }
  await serving?.ended;
  await withDeadline(releaseHostLease(db, lease), SHUTDOWN_WAIT_MS, 'PostgreSQL').catch(
    () => undefined,
  );
}

/** Runs the host's commands until the controller aborts, and returns when none is left. */
async function serveHost(
  { db, config, log, temporal }: Services,
  settings: SchedulerSettings,
  lease: HostLease,
  controller: AbortController,
) {
  const shutdown = controller.signal;
  // Each running command listens.
  setMaxListeners(0, shutdown);
  const pinger = createPinger(config.settings.pings.timeout, log);
  const withSlot = createSlots(settings.maxConcurrency);
  const executor: Executor = { ...lease, db, config, log, settings, withSlot, pinger, shutdown };
  await interruptOpenRuns(executor);

  const { activities, idle } = createExecutorActivities(executor, temporal());
  const target = temporalOptions(config.env);
  log.info({ host: lease.host }, "this process is its host's executor");
  try {
    await pollActivities(
      { ...target, taskQueue: hostTaskQueue(target.taskQueue, lease.host) },
      // A cancellation arrives with the answer to a heartbeat.
      {
        activities,
        maxConcurrentActivityTaskExecutions: MAX_RUNS,
        maxHeartbeatThrottleInterval: '3s',
      },
      log,
      shutdown,
    );
  } finally {
    controller.abort();
    await idle();
    await Promise.race([pinger.flush(), pause(SHUTDOWN_WAIT_MS)]);
  }
}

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
function createExecutorActivities(executor: Executor, temporal: Temporal) {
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
  async function cancelIfTerminated(execution: Execution, { controller }: ActiveRun) {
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
