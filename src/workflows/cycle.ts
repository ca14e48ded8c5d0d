import {
  ActivityCancellationType,
  CancellationScope,
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
  proxySinks,
  scheduleActivity,
  workflowInfo,
} from '@temporalio/workflow';
import { describeDuration, SECOND } from '../platform/duration.js';
import type { Failure } from '../platform/errors.js';
import { repositoryTaskQueue, type LoopSinks } from '../runtime/loops/contract.js';
import type { LoopActivities } from '../runtime/runs/activities.js';
import {
  HEARTBEAT_TIMEOUT_MS,
  type CyclePlan,
  type Run,
  type RunReport,
  type RunResult,
} from '../runtime/runs/run.js';
import type { StepCalls } from '../runtime/step.js';
import type { Window } from '../runtime/windows/window.js';
import { failureOf } from './failure.js';

// Temporal retries only what a crash or a deploy cut off. A step's own errors come back classified
// and not retryable, so the loop's backoff is the one layer that retries them.
const RETRY = { initialInterval: SECOND / 2, backoffCoefficient: 1 };
const MAX_ATTEMPTS_PER_STEP = 25;

/**
 * The first window after a failure is this short, and the next cycle follows at once. So health
 * learns from a whole cycle that the loop works again, without waiting minutes for it.
 */
const TRIAL_WINDOW_MS = 3 * SECOND;

/** A cycle that has already failed cannot show a recovery. It still consumes, but lets the next one try soon. */
const FAILED_WINDOW_MS = 60 * SECOND;

const BOOKKEEPING = {
  startToCloseTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: RETRY.initialInterval, maximumInterval: 5 * SECOND },
};
const host = proxySinks<LoopSinks>();
const bookkeeping = proxyActivities<LoopActivities>(BOOKKEEPING);
// For the hundreds of per-repository loops. Local activities spare Temporal their tasks, and
// are repeated more readily, which does no harm where nothing is pinged.
const localBookkeeping = proxyLocalActivities<LoopActivities>(BOOKKEEPING);

/** What a worker's workflow file has to work with. */
export interface Cycle<Steps> {
  run: Run;
  plan: CyclePlan;
  /** The worker's steps. Each call is an activity. */
  steps: StepCalls<Steps>;
  /** Runs a step that consumes until a deadline. `pause`, `stop` and new settings close it early. */
  window: <T>(consume: (window: Window) => Promise<T>) => Promise<T>;
  /** If the step fails, so does the run, but the cycle goes on with undefined. */
  attempt: <T>(step: Promise<T>) => Promise<T | undefined>;
  /** Fails the run with what a step reported beside its counts, if it reported anything. */
  fail: (failure: Failure | null | undefined) => void;
}

export type CycleBody<Steps> = (cycle: Cycle<Steps>) => Promise<RunReport>;

/** One run from start to end, and the handles that signals need while it lasts. */
export interface OpenCycle {
  run: Run;
  plan: CyclePlan | undefined;
  closeWindow(): void;
  stop(): void;
  finished: Promise<{
    result: RunResult;
    plan: CyclePlan;
    unsaved: RunResult[];
    wasTrial: boolean;
  }>;
}

interface CycleRequest {
  run: Run;
  windowMs: number | undefined;
  unsaved: RunResult[];
  afterFailure: boolean;
  onPlan: (plan: CyclePlan) => void;
  setDetail: (detail: string) => void;
}

export function startCycle<Steps>(request: CycleRequest, body: CycleBody<Steps>): OpenCycle {
  const { run, setDetail } = request;
  // Shielded from the workflow's own scope, so that a cancelled workflow still ends its run.
  const stepsScope = new CancellationScope({
    cancellable: true,
    parent: new CancellationScope({ cancellable: false }),
  });
  let windowScope: CancellationScope | undefined;
  let windowClosed = false;
  let wasTrial = false;
  let failure: Failure | null = null;

  async function window<T>(plan: CyclePlan, consume: (window: Window) => Promise<T>) {
    wasTrial = request.afterFailure && failure === null && plan.windowMs > TRIAL_WINDOW_MS;
    if (wasTrial) plan.windowMs = TRIAL_WINDOW_MS;
    if (failure && run.trigger === 'loop')
      plan.windowMs = Math.min(plan.windowMs, FAILED_WINDOW_MS);
    const deadlineMs = Date.now() + (windowClosed ? 0 : plan.windowMs);
    windowScope = new CancellationScope();
    const consuming = windowScope.run(() => consume({ deadlineMs, lengthMs: plan.windowMs }));
    setDetail(
      `${run.repository === null ? 'Consuming' : 'Ticking'} for ${describeDuration(plan.windowMs)}, until ${new Date(deadlineMs).toISOString()}.`,
    );
    return consuming;
  }

  function noteFailure(error: unknown): undefined {
    const latest = failureOf(error);
    if (failure === null || latest.errorClass === 'permanent') failure = latest;
    return undefined;
  }

  async function runSteps(plan: CyclePlan): Promise<RunReport | undefined> {
    const cycle: Cycle<Steps> = {
      run,
      plan,
      steps: stepCalls(run, plan, setDetail),
      window: (consume) => window(plan, consume),
      fail: (reported) => (failure ??= reported ?? null),
      attempt: (step) => step.catch(noteFailure),
    };
    try {
      return await stepsScope.run(() => body(cycle).catch(noteFailure));
    } catch (error) {
      if (!isCancellation(error)) throw error;
      return undefined;
    }
  }

  async function runToEnd() {
    const { beginRun, finishRun } = run.repository === null ? bookkeeping : localBookkeeping;
    setDetail('Starting a run.');
    const begun = await beginRun(run, request.windowMs);
    const { plan } = begun;
    open.plan = plan;
    request.onPlan(plan);
    failure = begun.failure;
    const report = failure ? undefined : await runSteps(plan);
    const result = resultOf(run, report, failure);
    const unsaved = await finishRun(result, { pinged: begun.pinged, unsaved: request.unsaved });
    return { result, plan, unsaved, wasTrial };
  }

  const open: OpenCycle = {
    run,
    plan: undefined,
    closeWindow() {
      windowClosed = true;
      windowScope?.cancel();
      host.loop.cancelsStep();
    },
    stop() {
      stepsScope.cancel();
      host.loop.cancelsStep();
    },
    finished: CancellationScope.nonCancellable(runToEnd),
  };
  return open;
}

function stepCalls<Steps>(run: Run, plan: CyclePlan, setDetail: (detail: string) => void) {
  const call =
    (step: string) =>
    (...args: unknown[]) => {
      const words = step.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
      setDetail(`Running the step "${words}".`);
      return scheduleActivity(`${run.worker}.${step}`, [run, plan.stepLimitMs, ...args], {
        summary: words,
        // The step enforces its own limit and says why it failed. This one is the backstop.
        startToCloseTimeout: plan.stepLimitMs + HEARTBEAT_TIMEOUT_MS,
        heartbeatTimeout: plan.takeoverMs,
        taskQueue:
          run.repository === null ? undefined : repositoryTaskQueue(workflowInfo().taskQueue),
        cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        retry: { ...RETRY, maximumAttempts: MAX_ATTEMPTS_PER_STEP },
      });
    };
  return new Proxy({}, { get: (_target, step) => call(String(step)) }) as StepCalls<Steps>;
}

function resultOf(run: Run, report: RunReport | undefined, failure: Failure | null): RunResult {
  const { event, ...counts } = report ?? { event: failure ? 'run_failed' : 'run_stopped' };
  return {
    ...run,
    finishedAt: new Date().toISOString(),
    outcome: failure ? 'failed' : report ? 'succeeded' : 'stopped',
    event: {
      event,
      run_id: run.runId,
      ...counts,
      ...(run.dryRun && { dry_run: true }),
      ...(failure && { error: failure.message }),
    },
    failure,
  };
}
