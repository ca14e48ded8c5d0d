import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  continueAsNew,
  defineQuery,
  getExternalWorkflowHandle,
  isCancellation,
  setCurrentDetails,
  setHandler,
  upsertMemo,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { parseDuration } from '../platform/duration.js';
import { asMarkdownText } from '../platform/text/safe-text.js';
import {
  KEEP_RUNNING_SIGNAL,
  LOOP_FAILED_SIGNAL,
  loopInputProblem,
  RETRY_NOW_SIGNAL,
  STATUS_QUERY,
  SUPERVISOR,
  type LoopFailure,
  type LoopInput,
  type LoopStatus,
} from '../runtime/loops/contract.js';
import { loopMemo, STATUS_MEMO_KEY } from '../runtime/loops/memo.js';
import {
  afterRun,
  describeWait,
  failedForOutage,
  nextRunMs,
  restoreMemory,
  waitState,
} from '../runtime/loops/memory.js';
import type { LoopTiming, RunResult } from '../runtime/runs/run.js';
import { startCycle, type CycleBody, type OpenCycle } from './cycle.js';
import { shouldContinueAsNew } from './history.js';
import { handleSignals } from './signals.js';

/** The workflow of a worker: cycle, sleep and repeat, or one cycle if the input says `once`. */
export function loop<Steps>(worker: string, body: CycleBody<Steps>) {
  return async (input?: LoopInput | null): Promise<RunResult | null> => {
    const problem = loopInputProblem(input);
    if (problem !== undefined) return failLoop(`Invalid input for ${worker}: ${problem}.`);
    return runLoop(worker, input ?? {}, body);
  };
}

async function runLoop<Steps>(worker: string, input: LoopInput, body: CycleBody<Steps>) {
  const repository = input.repository?.toLowerCase() ?? null;
  const memory = restoreMemory(input.memory, Date.now());
  const workflowScope = CancellationScope.current();
  const live: {
    cycle?: OpenCycle;
    ending?: 'stopped' | 'failed';
    changed: boolean;
    detail: string;
  } = {
    changed: false,
    detail: '',
  };

  function setDetail(detail: string) {
    live.detail = detail;
    setCurrentDetails(asMarkdownText(detail));
  }
  function stop(): void {
    live.ending = 'stopped';
    live.cycle?.stop();
  }
  const signal = (description: string, apply: (timing?: LoopTiming) => void) => ({
    description,
    handle(timing?: LoopTiming) {
      apply(timing);
      live.changed = true;
    },
  });

  handleSignals({
    runNow: signal('Cuts the sleep short. A paused loop runs once and stays paused.', () => {
      memory.runNow = true;
    }),
    pause: signal('Closes an open window, and starts no cycle until resume.', () => {
      memory.paused = true;
      memory.runNow = false;
      live.cycle?.closeWindow();
    }),
    resume: signal('Ends a pause.', () => {
      if (memory.paused) memory.activeSinceMs = Date.now();
      memory.paused = false;
    }),
    stop: signal('Ends the loop until the next start of a worker process.', stop),
    [RETRY_NOW_SIGNAL]: signal(
      'Sent when a service is back. Ends a backoff from an outage.',
      () => {
        // A wait that a server asked for still holds.
        const mayRetry =
          failedForOutage(memory) && memory.lastRun?.failure?.retryAfterMs === undefined;
        if (mayRetry && !memory.paused && !live.cycle) memory.runNow = true;
      },
    ),
    [KEEP_RUNNING_SIGNAL]: signal(
      'Sent by the supervisor, with the current settings.',
      (timing) => {
        if (typeof timing?.sleepMs !== 'number') return;
        // A process has started since any `stop`, and would otherwise find the loop not yet ended.
        if (live.ending === 'stopped' && !workflowScope.consideredCancelled) delete live.ending;
        memory.sleepMs = timing.sleepMs;
        const digest = live.cycle?.plan?.settingsDigest ?? timing.settingsDigest;
        if (digest !== timing.settingsDigest) live.cycle?.closeWindow();
      },
    ),
  });
  setHandler(defineQuery<LoopStatus>(STATUS_QUERY), () => {
    const state = live.cycle ? 'running' : (live.ending ?? waitState(memory));
    const waiting = state === 'sleeping' || state === 'backing-off';
    return {
      worker,
      repository,
      state,
      paused: memory.paused,
      detail: live.detail,
      cycles: memory.cycles,
      consecutiveFailures: memory.consecutiveFailures,
      currentRunId: live.cycle?.run.runId ?? null,
      lastRun: memory.lastRun,
      nextRunAt: waiting ? new Date(nextRunMs(memory)).toISOString() : null,
    };
  });

  async function runCycle(): Promise<RunResult> {
    memory.runNow = false;
    if (!input.once) upsertMemo({ [STATUS_MEMO_KEY]: loopMemo(memory, 'running', repository) });
    live.cycle = startCycle(
      {
        run: {
          runId: input.runId ?? uuid4(),
          worker,
          repository,
          trigger: input.once ? 'once' : 'loop',
          dryRun: input.dryRun ?? false,
          workflowId: workflowInfo().workflowId,
          startedAt: new Date().toISOString(),
        },
        windowMs: input.window === undefined ? undefined : parseDuration(input.window),
        unsaved: memory.unsaved,
        afterFailure: memory.streak !== null,
        onPlan: ({ sleepMs, aligned }) => Object.assign(memory, { sleepMs, aligned }),
        setDetail,
      },
      body,
    );
    const { result, plan, unsaved, wasTrial } = await live.cycle.finished;
    delete live.cycle;
    Object.assign(memory, afterRun(memory, result, plan.backoff), { unsaved });
    if (wasTrial && !result.failure && !memory.paused) memory.runNow = true;
    return result;
  }

  async function waitForChange(ms: number) {
    live.changed = false;
    setDetail(describeWait(memory));
    upsertMemo({ [STATUS_MEMO_KEY]: loopMemo(memory, waitState(memory), repository) });
    const changed = () => live.changed;
    await (ms === Infinity
      ? condition(changed)
      : condition(changed, ms, { summary: waitState(memory) }));
  }

  // Cancelling the workflow, as the Web UI offers, is a `stop`.
  workflowScope.cancelRequested.catch(stop);

  if (input.once) {
    const result = await runCycle();
    live.ending = result.failure ? 'failed' : 'stopped';
    setDetail(`The run ${result.outcome}.`);
    if (!result.failure) return result;
    throw ApplicationFailure.nonRetryable(
      result.failure.message,
      result.failure.errorClass,
      result,
    );
  }

  while (!live.ending) {
    // Nothing is awaited between this check and the call, so `memory` holds every signal so far.
    if (shouldContinueAsNew()) return continueAsNew({ ...input, memory });
    const waitMs = nextRunMs(memory) - Date.now();
    if (waitMs > 0) {
      await waitForChange(waitMs).catch((error: unknown) => {
        if (!isCancellation(error)) throw error;
        stop();
      });
      continue;
    }
    const { failure } = await runCycle();
    if (failure?.errorClass === 'permanent') {
      live.ending = 'failed';
      setDetail(`Ended by a permanent error: ${failure.message}`);
      return failLoop(failure.message);
    }
  }
  setDetail('Stopped. The next start of a worker process starts it again.');
  if (workflowScope.consideredCancelled) throw new CancelledFailure('The loop was cancelled');
  return memory.lastRun;
}

async function failLoop(reason: string): Promise<never> {
  const failure: LoopFailure = { workflowId: workflowInfo().workflowId, reason };
  await getExternalWorkflowHandle(SUPERVISOR)
    .signal(LOOP_FAILED_SIGNAL, failure)
    // A loop that was started by hand may have no supervisor.
    .catch(() => undefined);
  throw ApplicationFailure.nonRetryable(reason, 'permanent');
}
