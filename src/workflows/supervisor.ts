import {
  condition,
  continueAsNew,
  defineQuery,
  proxyActivities,
  setCurrentDetails,
  setHandler,
  upsertMemo,
} from '@temporalio/workflow';
import { backoffMs, extendStreak } from '../platform/backoff.js';
import { describeDuration } from '../platform/duration.js';
import { isOutage, type Failure } from '../platform/errors.js';
import { asMarkdownText } from '../platform/text/safe-text.js';
import {
  LOOP_FAILED_SIGNAL,
  loopId,
  RECONCILE_SIGNAL,
  STATUS_QUERY,
  type LoopFailure,
  type Plan,
  type PlannedPreflight,
  type StartRequest,
  type SupervisorInput,
  type SupervisorMemory,
  type SupervisorStatus,
} from '../runtime/loops/contract.js';
import { STATUS_MEMO_KEY, type SupervisorMemo } from '../runtime/loops/memo.js';
import type { SupervisorActivities } from '../runtime/supervision/activities.js';
import { failureOf } from './failure.js';
import { shouldContinueAsNew } from './history.js';
import { handleSignals } from './signals.js';

const { readPlan, preflight, startLoops, stopOtherLoops } = proxyActivities<SupervisorActivities>({
  startToCloseTimeout: '11m',
  heartbeatTimeout: '8s',
  retry: { initialInterval: '1s', maximumInterval: '30s' },
});

const MAX_ANSWERS = 50;
const MAX_GITHUB_WAIT = '5s';

/**
 * Runs the preflights, then starts the planned loops and stops the rest, each time that a worker
 * process starts. The loops are not its children: each outlives it, and can be started by hand.
 */
export async function supervisor(input?: SupervisorInput | null): Promise<never> {
  const memory: SupervisorMemory = {
    plan: null,
    requestIds: [],
    deaths: [],
    streak: null,
    ...input?.memory,
    status: {
      state: 'preflight',
      detail: 'Starting.',
      loops: [],
      answers: [],
      ...input?.memory?.status,
    },
  };
  const { status } = memory;
  function enter(
    state: SupervisorStatus['state'],
    detail: string,
    retryAtMs: number | null = null,
  ) {
    Object.assign(status, { state, detail });
    const memo: SupervisorMemo = { state, detail, enteredAtMs: Date.now(), retryAtMs };
    upsertMemo({ [STATUS_MEMO_KEY]: memo });
    setCurrentDetails(asMarkdownText(detail));
  }
  enter(status.state, status.detail);

  setHandler(defineQuery<SupervisorStatus>(STATUS_QUERY), () => status);
  handleSignals({
    [RECONCILE_SIGNAL]: {
      description: 'Sent by a worker process as it starts, with its plan.',
      handle(request?: Partial<StartRequest>) {
        if (!request?.plan || !request.requestId) return;
        memory.plan = request.plan;
        memory.requestIds = [...memory.requestIds, request.requestId].slice(-MAX_ANSWERS);
        memory.streak = null;
      },
    },
    [LOOP_FAILED_SIGNAL]: {
      description: 'Sent by a loop that ends with a permanent error.',
      handle(failure?: LoopFailure) {
        if (failure && status.loops.includes(failure.workflowId)) memory.deaths.push(failure);
      },
    },
  });

  function answer(error: string | null) {
    const answers = memory.requestIds.map((requestId) => ({ requestId, error }));
    status.answers = [...status.answers, ...answers].slice(-MAX_ANSWERS);
    Object.assign(memory, { plan: null, requestIds: [], streak: null });
  }

  async function applyPlan(plan: Plan) {
    const superseded = () => memory.plan !== plan;
    if (!memory.streak) enter('preflight', 'Running the preflights.');
    const failures = await runPreflights(plan);
    if (superseded()) return;

    const fatal = failures.filter(({ errorClass }) => !isOutage(errorClass));
    const [outage] = failures;
    if (fatal.length > 0) {
      enter('failed', messages(fatal));
      answer(messages(fatal));
    } else if (outage) {
      memory.streak = extendStreak(memory.streak, outage);
      const waitMs = backoffMs(plan.backoff, memory.streak, outage.retryAfterMs);
      enter(
        'preflight',
        `${messages(failures)} Trying again in ${describeDuration(waitMs)}.`,
        Date.now() + waitMs,
      );
      await condition(superseded, waitMs, { summary: 'backing-off' });
    } else {
      status.loops = plan.loops.map(({ worker, repository }) => loopId(worker, repository));
      // Those failures came before this start, which restarts their loops.
      memory.deaths = [];
      await stopOtherLoops(status.loops);
      await startLoops(plan.loops);
      enter('running', `The preflights passed. Loops planned: ${plan.loops.length}.`);
      if (!superseded()) answer(null);
    }
  }

  // Started by hand, it has no process's plan.
  if (!input?.memory && !memory.plan) {
    const plan = await readPlan();
    memory.plan ??= plan;
  }

  for (;;) {
    if (shouldContinueAsNew()) return continueAsNew({ memory });
    const [failure] = memory.deaths.splice(0);
    if (failure) {
      enter(
        'halted',
        `${failure.workflowId} ended with a permanent error, so the other loops were stopped. ${failure.reason}`,
      );
      await stopOtherLoops([]);
    } else if (memory.plan) {
      await applyPlan(memory.plan);
    } else {
      await condition(
        () => memory.plan !== null || memory.deaths.length > 0 || shouldContinueAsNew(),
      );
    }
  }
}

/** Runs all side by side. Once the global ones have passed, GitHub cannot hold back the early loops. */
async function runPreflights({ preflights, loops }: Plan): Promise<Failure[]> {
  const runAll = async (planned: PlannedPreflight[]) =>
    (await Promise.all(planned.map(runPreflight))).flat();
  let ofRepositories: Failure[] | undefined;
  const validating = runAll(preflights.filter(({ repositories }) => repositories !== null)).then(
    (failures) => (ofRepositories = failures),
  );
  const global = await runAll(preflights.filter(({ repositories }) => repositories === null));
  if (global.length === 0) {
    await condition(() => ofRepositories !== undefined, MAX_GITHUB_WAIT);
    if (
      !ofRepositories ||
      (ofRepositories.length > 0 && ofRepositories.every(({ errorClass }) => isOutage(errorClass)))
    ) {
      await startLoops(loops.filter(({ early }) => early));
    }
  }
  return [...global, ...(await validating)];
}

function runPreflight(planned: PlannedPreflight): Promise<Failure[]> {
  return preflight.executeWithOptions({ summary: `preflight:${planned.name}` }, [planned]).then(
    () => [],
    (error: unknown) => [failureOf(error)],
  );
}

const messages = (failures: Failure[]) => failures.map(({ message }) => message).join('\n');
