import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Temporal } from '../../platform/temporal/connection.js';
import { signalLoopIfRunning, startLoop, type LoopTarget } from './client.js';
import { loopId, workflowType, type LoopSignal } from './contract.js';
import { LoopNotRunningError, LoopStalledError } from './errors.js';
import { inspect } from './inspect.js';
import { listRunning } from './list.js';
import { isCopy } from './memo.js';

/** Long enough for a worker process to take over a loop that it cannot replay. */
const STALLED_WAIT_MS = 8 * SECOND;
const STALLED_POLL_MS = SECOND / 2;

export interface SteeringResult {
  /** False if no worker process answers. Temporal keeps the request for the next one. */
  taken: boolean;
}

/** Starts or signals a loop, and waits until it has taken that. Throws if it cannot. */
export async function steerLoop(
  temporal: Temporal,
  target: LoopTarget,
  request: LoopSignal | 'start',
): Promise<SteeringResult> {
  const workflowId = loopId(target.worker, target.repository);
  if (request === 'start') {
    await startLoop(temporal, target);
  } else {
    const ids = [workflowId, ...(request === 'runNow' ? [] : await listCopies(temporal, target))];
    const sent = await Promise.all(ids.map((id) => signalLoopIfRunning(temporal, id, request)));
    if (!sent.includes(true)) {
      throw new LoopNotRunningError(
        `The loop ${workflowId} is not running. A worker process starts it when it starts, unless the settings disable it.`,
      );
    }
  }

  // A query is answered only after every signal that came before it has been handled.
  const deadlineMs = Date.now() + STALLED_WAIT_MS;
  for (;;) {
    const reply = await inspect(temporal, workflowId);
    if ('answer' in reply) return { taken: true };
    const { state, detail } = reply.noAnswer;
    if (state === 'failed' && request === 'start')
      throw new LoopNotRunningError(`The loop ${workflowId} has ended at once. ${detail}`);
    if (state !== 'stalled') return { taken: state !== 'no-worker' };
    if (Date.now() > deadlineMs) {
      throw new LoopStalledError(
        `The loop ${workflowId} has not taken the request, which waits in Temporal. ${detail}`,
      );
    }
    await pause(STALLED_POLL_MS);
  }
}

/** A pause is meant for all of a worker's work, so copies under other ids get the signal too. */
async function listCopies(temporal: Temporal, { worker, repository }: LoopTarget) {
  return (await listRunning(temporal))
    .filter((workflow) => workflow.type === workflowType(worker) && isCopy(workflow))
    .filter(({ memo }) => (memo?.repository ?? null) === repository)
    .map(({ workflowId }) => workflowId);
}
