import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { ApplicationFailure, TerminatedFailure, WorkflowFailedError } from '@temporalio/client';
import { NoWorkerError } from '../../contracts/worker-runs.js';
import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { UsageError } from '../../platform/errors.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import type { LoopTarget } from '../loops/client.js';
import {
  loopInputProblem,
  NO_WORKER_ADVICE,
  workflowType,
  type LoopInput,
} from '../loops/contract.js';
import { LoopStalledError } from '../loops/errors.js';
import { inspect } from '../loops/inspect.js';
import type { RunResult } from './run.js';

const CHECK_INTERVAL_MS = 5 * SECOND;
/** Polls, one a second, which leaves time for a workflow that cannot be replayed to be replaced. */
const MAX_STALLS = 20;

export type RunOptions = Pick<LoopInput, 'window' | 'dryRun' | 'repository'>;

export interface StartedRun {
  runId: string;
  workflowId: string;
}

export const oneOffId = (worker: string, runId: string) => `run:${worker}:${runId}`;

/** Starts one run outside the loop, and returns without waiting for it. */
export async function startRun(
  temporal: Temporal,
  { worker, repository }: LoopTarget,
  options: RunOptions,
): Promise<StartedRun> {
  const runId = randomUUID();
  const input: LoopInput = { ...options, repository: repository ?? undefined, once: true, runId };
  const problem = loopInputProblem(input);
  if (problem !== undefined) throw new UsageError(`${problem}.`);
  const workflowId = oneOffId(worker, runId);
  await temporal.call((client) =>
    client.workflow.start(workflowType(worker), {
      workflowId,
      taskQueue: temporal.taskQueue,
      args: [input],
    }),
  );
  return { runId, workflowId };
}

/** Waits for a run's result, failed or not, for as long as a worker process answers for it. */
export async function awaitRun(temporal: Temporal, { workflowId }: StartedRun): Promise<RunResult> {
  const { client } = temporal;
  const done = new AbortController();
  // The SDK leaves a listener on it for each long poll.
  setMaxListeners(0, done.signal);
  const handle = client.workflow.getHandle(workflowId);
  const follow = (): Promise<RunResult> =>
    client
      .withAbortSignal(done.signal, () => handle.result() as Promise<RunResult>)
      .catch(async (error: unknown) => {
        // A takeover terminates the execution, and goes on in another.
        const wasReplaced =
          error instanceof WorkflowFailedError &&
          error.cause instanceof TerminatedFailure &&
          (await temporal.call(() => handle.describe())).status.name !== 'TERMINATED';
        return wasReplaced ? follow() : resultOfFailure(error);
      });
  const result = follow();
  try {
    return await Promise.race([
      result,
      checkWorkerAnswers(temporal, workflowId, done.signal).then(() => result),
    ]);
  } finally {
    done.abort();
  }
}

function resultOfFailure(error: unknown): RunResult {
  const cause = error instanceof WorkflowFailedError ? error.cause : undefined;
  if (cause instanceof ApplicationFailure && cause.details?.[0])
    return cause.details[0] as RunResult;
  throw error;
}

/** Temporal lists a poller for minutes after it has died, so only an answer shows a live worker. */
async function checkWorkerAnswers(temporal: Temporal, workflowId: string, signal: AbortSignal) {
  let begun = false;
  let unanswered = 0;
  let stalls = 0;
  while (!signal.aborted) {
    const reply = await inspect(temporal, workflowId);
    if ('answer' in reply) {
      [begun, unanswered, stalls] = [true, 0, 0];
      await pause(CHECK_INTERVAL_MS, signal);
    } else if (reply.noAnswer.state === 'stalled') {
      if (++stalls === MAX_STALLS)
        throw new LoopStalledError(`The run ${workflowId} cannot go on. ${reply.noAnswer.detail}`);
      await pause(SECOND, signal);
    } else if (reply.noAnswer.state !== 'no-worker') {
      return;
    } else if (!begun && ++unanswered === 2) {
      // If it stayed, it would run unexpectedly when a worker next starts.
      await temporal.call((client) =>
        client.workflow.getHandle(workflowId).terminate('no worker process'),
      );
      throw new NoWorkerError(`${NO_WORKER_ADVICE} The run was withdrawn.`);
    } else if (begun && ++unanswered === 4) {
      throw new NoWorkerError(
        `${NO_WORKER_ADVICE} The run ${workflowId} then goes on where it stood.`,
      );
    } else {
      await pause(SECOND, signal);
    }
  }
}
