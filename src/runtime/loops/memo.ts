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
 * The memo key under which a workflow keeps its status. Temporal serves memos itself, so health can
 * read them when no worker process answers. One list call returns the memos of all loops.
 */
export const STATUS_MEMO_KEY = 'pulse';

export interface LoopMemo {
  state: Exclude<LoopStatus['state'], 'stopped' | 'failed'>;
  activeSinceMs: number;
  lastCycleMs: number | null;
  lastOutcome: RunOutcome | null;
  lastError: string | null;
  nextRunMs: number | null;
  backoffMs: number | null;
  consecutiveFailures: number;
  /** A workflow that 0.1.0 began has neither of these. */
  streak?: Streak | null;
  repository?: string | null;
}

export interface SupervisorMemo extends Pick<SupervisorStatus, 'state' | 'detail'> {
  enteredAtMs: number;
  /** When it tries the preflights again, while it backs off. */
  retryAtMs: number | null;
}

const MAX_ERROR_CHARS = 300;

export function loopMemo(
  memory: LoopMemory,
  state: LoopMemo['state'],
  repository: string | null,
): LoopMemo {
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

/** A workflow as Temporal describes it. A running one has no memo until a worker has run it. */
export type WorkflowDescription<Memo> =
  | {
      kind: 'running';
      type: string;
      startedAt: Date;
      memo: Memo | undefined;
      taskFailure?: string;
    }
  | { kind: 'not-started' | 'stopped' | 'failed'; detail: string };

export const memoOf = <Memo>(description: WorkflowDescription<Memo> | undefined) =>
  description?.kind === 'running' ? description.memo : undefined;

/** An entry of Temporal's list. */
export interface RunningWorkflow {
  workflowId: string;
  runId: string;
  type: string;
  startedAt: Date;
  /** Only loops and the supervisor have one. */
  memo: LoopMemo | undefined;
  /** The builds of the workflow code that have run this execution. */
  buildIds: string[];
  /** Why its workflow task keeps failing. */
  taskFailure?: string;
}

/** Whether it is a loop, or a supervisor, that runs under another id than its own. */
export function isCopy({ workflowId, type, memo }: RunningWorkflow): boolean {
  if (!memo || type === TAKE_OVER) return false;
  if (type === SUPERVISOR) return workflowId !== SUPERVISOR;
  const repository = memo.repository === undefined ? workflowId.split(':')[2] : memo.repository;
  return workflowId !== loopId(workerOfType(type), repository);
}
