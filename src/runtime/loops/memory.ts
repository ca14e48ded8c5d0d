import { backoffMs, extendStreak, type Backoff } from '../../platform/backoff.js';
import { describeDuration } from '../../platform/duration.js';
import { isOutage } from '../../platform/errors.js';
import type { RunResult } from '../runs/run.js';
import type { LoopMemory } from './contract.js';

export function restoreMemory(stored: Partial<LoopMemory> | undefined, nowMs: number): LoopMemory {
  return {
    paused: false,
    activeSinceMs: nowMs,
    runNow: false,
    cycles: 0,
    consecutiveFailures: 0,
    streak: null,
    backoffMs: null,
    sleepMs: 0,
    lastRun: null,
    unsaved: [],
    ...stored,
  };
}

export function afterRun(memory: LoopMemory, result: RunResult, backoff: Backoff): LoopMemory {
  const { failure } = result;
  const streak = failure && extendStreak(memory.streak, failure);
  return {
    ...memory,
    cycles: memory.cycles + 1,
    consecutiveFailures: failure ? memory.consecutiveFailures + 1 : 0,
    streak,
    backoffMs: streak && backoffMs(backoff, streak, failure.retryAfterMs),
    lastRun: result,
  };
}

/** Counted from the end of the last run, so a restart keeps the cadence. Infinity while paused. */
export function nextRunMs(memory: LoopMemory): number {
  const { runNow, paused, lastRun, backoffMs, sleepMs, aligned } = memory;
  if (runNow) return 0;
  if (paused) return Infinity;
  if (!lastRun) return memory.firstRunMs ?? 0;
  // A per-repository loop has already slept between its ticks. Not sleeping again halves its
  // workflow tasks.
  if (lastRun.repository && backoffMs === null) return Date.parse(lastRun.startedAt) + sleepMs;
  const afterWaitMs = Date.parse(lastRun.finishedAt) + (backoffMs ?? sleepMs);
  if (!aligned) return afterWaitMs;
  // Counted from the run's start, so that neither a long cycle nor a backoff skips a boundary.
  const boundaryMs = (Math.floor(Date.parse(lastRun.startedAt) / sleepMs) + 1) * sleepMs;
  return Math.min(boundaryMs, afterWaitMs);
}

/** Whether the last cycle failed for something that may be over by now. */
export function failedForOutage({ streak }: LoopMemory): boolean {
  return streak !== null && isOutage(streak.errorClass);
}

export function waitState({ paused, backoffMs }: LoopMemory) {
  return paused ? 'paused' : backoffMs === null ? 'sleeping' : 'backing-off';
}

export function describeWait(memory: LoopMemory): string {
  if (memory.paused) return 'Paused. The signal "resume" goes on.';
  const span = describeDuration(memory.backoffMs ?? memory.sleepMs);
  const until = `until ${new Date(nextRunMs(memory)).toISOString()}`;
  const wait = memory.aligned ? until : `for ${span}, ${until}`;
  const failure = memory.lastRun?.failure;
  return failure
    ? `Backing off ${wait}, after failure ${memory.consecutiveFailures} (${failure.errorClass}): ${failure.message}`
    : `Sleeping ${wait}.`;
}
