import type { Backoff } from '../../platform/backoff.js';
import {
  KEEP_RUNNING_SIGNAL,
  LOOP_FAILED_SIGNAL,
  RECONCILE_SIGNAL,
  type LoopFailure,
  type LoopInput,
  type LoopMemory,
  type StartRequest,
  type SupervisorInput,
} from '../loops/contract.js';
import type { LoopMemo, SupervisorMemo } from '../loops/memo.js';
import { afterRun, restoreMemory } from '../loops/memory.js';
import type { LoopTiming, RunResult } from '../runs/run.js';

// A workflow that cannot be replayed answers no query, so its state is read from its history. These
// rules rely only on names that every release keeps: signals, activities and memo keys.

export interface SignalEvent {
  kind: 'signal';
  name: string;
  argument?: unknown;
}

export type HistoryEvent =
  | SignalEvent
  | { kind: 'cancel' }
  | { kind: 'memo'; memo: unknown }
  | { kind: 'activity'; name: string; args: unknown[] };

/** One execution of a workflow. */
export interface History {
  type: string;
  input: unknown;
  memo: Record<string, unknown>;
  /** The run id of the next execution, if this one has continued as new. */
  continuedAs?: string | null;
  events: HistoryEvent[];
}

/** The execution that goes on with the work. Null if the workflow was stopped. */
export type Successor = { type: string; input: unknown } | null;

export function loopSuccessor(
  history: History,
  settings: LoopTiming & { backoff: Backoff },
  nowMs: number,
): Successor {
  if (wasStopped(history)) return null;
  const input = (history.input ?? {}) as LoopInput;
  if (input.once) return { type: history.type, input };
  const memory = readLoopMemory(history, settings, nowMs);
  return { type: history.type, input: { ...input, memory } };
}

function wasStopped({ events }: History): boolean {
  if (events.some(({ kind }) => kind === 'cancel')) return true;
  return lastSignal(events, ['stop', KEEP_RUNNING_SIGNAL])?.name === 'stop';
}

export function wasPaused({ input, events }: History): boolean {
  const signal = lastSignal(events, ['pause', 'resume']);
  return signal ? signal.name === 'pause' : Boolean((input as LoopInput | null)?.memory?.paused);
}

function lastSignal(events: HistoryEvent[], names: string[]): SignalEvent | undefined {
  return events.findLast(
    (event): event is SignalEvent => event.kind === 'signal' && names.includes(event.name),
  );
}

function readLoopMemory(
  history: History,
  { sleepMs, aligned, backoff }: LoopTiming & { backoff: Backoff },
  nowMs: number,
): LoopMemory {
  let memory = restoreMemory((history.input as LoopInput | null)?.memory, nowMs);
  let memo: Partial<LoopMemo> = {};
  let cycleIsOpen = false;
  for (const event of history.events) {
    if (event.kind === 'memo') {
      memo = event.memo as Partial<LoopMemo>;
      cycleIsOpen = memo.state === 'running';
      if (cycleIsOpen) memory.runNow = false;
    } else if (event.kind === 'activity' && event.name === 'finishRun') {
      const [result, { unsaved = [] } = {}] = event.args as [RunResult, { unsaved?: RunResult[] }?];
      // Storing a run twice does no harm, so it does not matter whether this activity succeeded.
      memory = { ...afterRun(memory, result, backoff), unsaved: [...unsaved, result] };
      cycleIsOpen = false;
    } else if (event.kind === 'signal' && ['runNow', 'pause'].includes(event.name)) {
      memory.runNow = event.name === 'runNow';
      cycleIsOpen &&= memory.runNow;
    }
  }
  return {
    ...withMemo(memory, memo),
    sleepMs,
    aligned,
    paused: wasPaused(history),
    // A cycle that the takeover interrupts runs again.
    runNow: memory.runNow || cycleIsOpen,
  };
}

/** The results of a per-repository loop are not in its history, so they are read from its memo. */
function withMemo(memory: LoopMemory, memo: Partial<LoopMemo>): LoopMemory {
  const lastRunMs = memory.lastRun ? Date.parse(memory.lastRun.finishedAt) : 0;
  const lastCycleMs = memo.lastCycleMs ?? 0;
  const activeSinceMs = memo.activeSinceMs ?? memory.activeSinceMs;
  if (lastCycleMs < lastRunMs) return { ...memory, activeSinceMs };
  return {
    ...memory,
    activeSinceMs,
    consecutiveFailures: memo.consecutiveFailures ?? memory.consecutiveFailures,
    backoffMs: memo.backoffMs === undefined ? memory.backoffMs : memo.backoffMs,
    streak: memo.streak === undefined ? memory.streak : memo.streak,
    ...(lastCycleMs > lastRunMs && {
      lastRun: null,
      activeSinceMs: Math.max(activeSinceMs, lastCycleMs),
      firstRunMs: memo.nextRunMs ?? 0,
    }),
  };
}

/** Requests are not carried over: a process whose request goes unanswered sends it again. */
export function supervisorSuccessor({ type, input, events }: History): Successor {
  const { status, plan = null, deaths = [] } = (input as SupervisorInput | null)?.memory ?? {};
  const memory = { status: { ...status }, plan, deaths };
  for (const event of events) {
    if (event.kind === 'signal' && event.name === RECONCILE_SIGNAL) {
      memory.plan = (event.argument as Partial<StartRequest> | undefined)?.plan ?? memory.plan;
    } else if (event.kind === 'signal' && event.name === LOOP_FAILED_SIGNAL) {
      const failure = event.argument as LoopFailure | undefined;
      if (failure && memory.status.loops?.includes(failure.workflowId))
        memory.deaths = [...memory.deaths, failure];
    } else if (event.kind === 'activity' && event.name === 'stopOtherLoops') {
      const keep = event.args[0] as string[];
      if (memory.status.state !== 'halted') memory.status.loops = keep;
      memory.deaths = [];
    } else if (event.kind === 'memo') {
      const { state, detail } = event.memo as SupervisorMemo;
      const hasSettled =
        memory.status.state === 'preflight' && ['running', 'failed'].includes(state);
      if (hasSettled) memory.plan = null;
      Object.assign(memory.status, { state, detail });
    }
  }
  // It was started by hand and has no plan yet, so the next one starts the same way.
  if (!memory.plan && memory.status.state === 'preflight') return { type, input: null };
  return { type, input: { memory } };
}

/** Backfills and the scheduler's dispatches keep their progress in PostgreSQL. */
export function restartedSuccessor({ type, input, memo, events }: History): Successor {
  if (events.some(({ kind }) => kind === 'cancel')) return null;
  // A workflow that fills in its own input, as a backfill does its id, keeps it in the memo under its type.
  return { type, input: memo[type] ?? input };
}
