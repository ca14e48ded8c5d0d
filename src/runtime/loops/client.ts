import { isNotFound, type Temporal } from '../../platform/temporal/connection.js';
import { readHistory } from '../upgrades/history.js';
import { wasPaused } from '../upgrades/successor.js';
import {
  KEEP_RUNNING_SIGNAL,
  loopId,
  workflowType,
  type LoopInput,
  type LoopStatus,
  type PlannedLoop,
} from './contract.js';
import { inspect, type NoAnswer } from './inspect.js';
import { restoreMemory } from './memory.js';

export interface LoopTarget {
  worker: string;
  repository: string | null;
}

export type LoopReport = Omit<LoopStatus, 'state'> & {
  workflowId: string;
  state: LoopStatus['state'] | NoAnswer['state'];
};

function startOptions({ taskQueue }: Temporal, { worker, repository }: LoopTarget, paused = false) {
  const input: LoopInput = {
    ...(repository !== null && { repository }),
    ...(paused && { memory: restoreMemory({ paused }, Date.now()) }),
  };
  return {
    workflowId: loopId(worker, repository),
    taskQueue,
    args: Object.keys(input).length === 0 ? [] : [input],
  };
}

function falseIfNotFound(error: unknown): false {
  if (isNotFound(error)) return false;
  throw error;
}

/** Does nothing to a loop that is running. */
export async function startLoop(temporal: Temporal, target: LoopTarget): Promise<void> {
  await temporal.call((client) =>
    client.workflow.start(workflowType(target.worker), {
      ...startOptions(temporal, target),
      workflowIdConflictPolicy: 'USE_EXISTING',
    }),
  );
}

/** Starts the loop, or hands the one that is running its current settings. */
export async function keepLoopRunning(temporal: Temporal, loop: PlannedLoop): Promise<void> {
  const id = loopId(loop.worker, loop.repository);
  const paused =
    loop.keepPause && (await readHistory(temporal, id).then(wasPaused, falseIfNotFound));
  await temporal.call((client) =>
    client.workflow.signalWithStart(workflowType(loop.worker), {
      ...startOptions(temporal, loop, paused),
      signal: KEEP_RUNNING_SIGNAL,
      signalArgs: [{ sleepMs: loop.sleepMs, settingsDigest: loop.settingsDigest }],
    }),
  );
}

/** False if it is not running. */
export function signalLoopIfRunning(
  temporal: Temporal,
  workflowId: string,
  signal: string,
): Promise<boolean> {
  return temporal
    .call((client) => client.workflow.getHandle(workflowId).signal(signal))
    .then(() => true, falseIfNotFound);
}

export async function readLoop(temporal: Temporal, target: LoopTarget): Promise<LoopReport> {
  const workflowId = loopId(target.worker, target.repository);
  const reply = await inspect<LoopStatus>(temporal, workflowId);
  if ('answer' in reply) return { workflowId, ...reply.answer };
  return {
    workflowId,
    worker: target.worker,
    repository: target.repository,
    ...reply.noAnswer,
    paused: false,
    cycles: 0,
    consecutiveFailures: 0,
    currentRunId: null,
    lastRun: null,
    nextRunAt: null,
  };
}
