import type { Streak } from '../../platform/backoff.js';
import type { RunOutcome } from '../runs/run.js';
import {
  loopId,
  SUPERVISOR,
  TAKE_OVER,
  workerOfType,
  type LoopMemory,
  type LoopStatus,
  type SupervisorStatus,
} from './contract.js';
import { nextRunMs } from './memory.js';

/**
 * What a workflow keeps in its memo. Temporal serves a memo by itself, so health can read it when no
 * worker process answers, which is when it matters. One list call reads those of all loops.
 */
export const PULSE_MEMO = 'pulse';

export interface LoopPulse {
  state: Exclude<LoopStatus['state'], 'stopped' | 'failed'>;
  activeSinceMs: number;
  lastCycleMs: number | null;
  lastOutcome: RunOutcome | null;
  lastError: string | null;
  nextRunMs: number | null;
  backoffMs: number | null;
  consecutiveFailures: number;
  /** The first release wrote neither of these. */
  streak?: Streak | null;
  repository?: string | null;
}

export interface SupervisorPulse extends Pick<SupervisorStatus, 'state' | 'detail'> {
  enteredAtMs: number;
  /** When it tries the preflights again, while it backs off. */
  retryAtMs: number | null;
}

const MAX_ERROR_CHARS = 300;

export function loopPulse(
  memory: LoopMemory,
  state: LoopPulse['state'],
  repository: string | null,
): LoopPulse {
  const { lastRun, activeSinceMs, backoffMs, consecutiveFailures, streak } = memory;
  return {
    state,
    activeSinceMs,
    lastCycleMs: lastRun && Date.parse(lastRun.finishedAt),
    lastOutcome: lastRun?.outcome ?? null,
    lastError: lastRun?.failure?.message.slice(0, MAX_ERROR_CHARS) ?? null,
    nextRunMs: state === 'sleeping' || state === 'backing-off' ? nextRunMs(memory) : null,
    backoffMs,
    consecutiveFailures,
    streak,
    repository,
  };
}

/** A workflow as Temporal has it. A running one has no pulse until a worker has taken it up. */
export type Sighting<Pulse> =
  | {
      kind: 'running';
      type: string;
      startedAt: Date;
      pulse: Pulse | undefined;
      taskFailure?: string;
    }
  | { kind: 'not-started' | 'stopped' | 'failed'; detail: string };

/** An entry of Temporal's list. */
export interface RunningWorkflow {
  workflowId: string;
  runId: string;
  type: string;
  startedAt: Date;
  /** Only loops and the supervisor have one. */
  pulse: LoopPulse | undefined;
  /** The builds of the workflow code that have run this execution. */
  buildIds: string[];
  /** Why its workflow task keeps failing. */
  taskFailure?: string;
}

/** Whether it is a loop, or a supervisor, that runs under another id than its own. */
export function isCopy({ workflowId, type, pulse }: RunningWorkflow): boolean {
  if (!pulse || type === TAKE_OVER) return false;
  if (type === SUPERVISOR) return workflowId !== SUPERVISOR;
  const repository = pulse.repository === undefined ? workflowId.split(':')[2] : pulse.repository;
  return workflowId !== loopId(workerOfType(type), repository);
}
