import type { Backoff, Streak } from '../../platform/backoff.js';
import { DAY, parseDuration } from '../../platform/duration.js';
import type { LoopTiming, RunResult } from '../runs/run.js';

// The names and shapes that the `temporal` CLI, the SDK and the workflows agree on.

export const SUPERVISOR = 'supervisor';
/** The type of the workflow that replaces one which cannot be replayed, under the same id. */
export const TAKE_OVER = 'takeOver';
export const STATUS_QUERY = 'status';
export type LoopSignal = 'runNow' | 'pause' | 'resume' | 'stop';
/** From the supervisor to a loop, with its `LoopTiming`. */
export const KEEP_RUNNING_SIGNAL = 'keepRunning';
/** From a worker process to a loop that is backing off, when a service has come back. */
export const RETRY_NOW_SIGNAL = 'retryNow';
/** From a starting worker process to the supervisor, with a `StartRequest`. */
export const RECONCILE_SIGNAL = 'reconcile';
/** From a loop to the supervisor, with a `LoopFailure`. */
export const LOOP_FAILED_SIGNAL = 'loopDied';

export const NO_WORKER_ADVICE =
  'No worker process answers. Start one with `hookwarden up`, `serve` or `worker`.';
export const WAITING_FOR_WORKER = `is waiting for a worker, and has not taken the request yet. ${NO_WORKER_ADVICE}`;

export function loopId(worker: string, repository?: string | null): string {
  return repository ? `worker:${worker}:${repository}` : `worker:${worker}`;
}

export const isLoopId = (workflowId: string) => workflowId.startsWith('worker:');

/** Hundreds of per-repository steps hold slots for minutes, so they get a queue of their own. */
export function repositoryTaskQueue(taskQueue: string): string {
  return `${taskQueue}-repositories`;
}

export function workflowType(worker: string): string {
  return worker.replace(/-(.)/g, (_dash, letter: string) => letter.toUpperCase());
}

export function workerOfType(type: string): string {
  return type.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** All that a loop remembers. It is the input of the next execution after `continueAsNew`. */
export interface LoopMemory {
  paused: boolean;
  /** When the loop was started, or last resumed. */
  activeSinceMs: number;
  runNow: boolean;
  cycles: number;
  consecutiveFailures: number;
  streak: Streak | null;
  /** Replaces the sleep after a failed cycle. */
  backoffMs: number | null;
  sleepMs: number;
  aligned?: boolean;
  lastRun: RunResult | null;
  /** When to run while there is no last run to count from. The default is at once. */
  firstRunMs?: number;
  /** Runs that ended while PostgreSQL was down. The next run stores them. */
  unsaved: RunResult[];
}

export interface LoopInput {
  /** Makes one run, and returns its `RunResult`. */
  once?: boolean;
  /** With `once`: the run's id, a UUID. */
  runId?: string;
  /** With `once`: how long to consume, such as `30s`. */
  window?: string;
  /** With `once`: report what would change, and change nothing. */
  dryRun?: boolean;
  repository?: string;
  /** Another version may have written it. */
  memory?: Partial<LoopMemory>;
}

export interface LoopStatus {
  worker: string;
  repository: string | null;
  state: 'running' | 'sleeping' | 'backing-off' | 'paused' | 'stopped' | 'failed';
  paused: boolean;
  /** What the loop is doing, in words. */
  detail: string;
  cycles: number;
  consecutiveFailures: number;
  currentRunId: string | null;
  lastRun: RunResult | null;
  nextRunAt: string | null;
}

export interface PlannedLoop extends LoopTiming {
  worker: string;
  repository: string | null;
  /** Whether it starts even while GitHub holds up the repositories' preflights. */
  early: boolean;
  /** Whether it starts paused if it was paused when it ended. */
  keepPause?: boolean;
}

export interface PlannedPreflight {
  name: string;
  /** Null for a global one. */
  repositories: string[] | null;
}

export interface Plan {
  preflights: PlannedPreflight[];
  loops: PlannedLoop[];
  backoff: Backoff;
}

/** The plan travels with the request: during a deploy, an old process may still run activities. */
export interface StartRequest {
  requestId: string;
  plan: Plan;
}

export interface LoopFailure {
  workflowId: string;
  reason: string;
}

export interface SupervisorStatus {
  /** `failed`: a preflight was fatal. `halted`: a loop failed, so the others were stopped. */
  state: 'preflight' | 'running' | 'failed' | 'halted';
  detail: string;
  /** The workflow ids of the planned loops. */
  loops: string[];
  /** How the latest start requests ended: null, or the fatal error. */
  answers: { requestId: string; error: string | null }[];
}

export interface SupervisorMemory {
  status: SupervisorStatus;
  /** The plan to apply, if one is waiting. */
  plan: Plan | null;
  /** The start requests that are waiting for the result. */
  requestIds: string[];
  /** Permanent failures of loops that are not handled yet. Running workflows store this key. */
  deaths: LoopFailure[];
  streak: Streak | null;
}

export interface SupervisorInput {
  /** Another version may have written it. */
  memory?: Partial<Omit<SupervisorMemory, 'status'> & { status: Partial<SupervisorStatus> }>;
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const MAX_WINDOW_MS = DAY;
const isBoolean = (value: unknown) => typeof value === 'boolean';

const INPUT_FIELDS: Record<keyof LoopInput, [isValid: (value: unknown) => boolean, rule: string]> =
  {
    once: [isBoolean, 'true or false'],
    dryRun: [isBoolean, 'true or false'],
    runId: [(value) => typeof value === 'string' && UUID.test(value), 'a UUID in lower case'],
    window: [
      (value) => {
        const ms = typeof value === 'string' ? (parseDuration(value) ?? 0) : 0;
        return ms > 0 && ms <= MAX_WINDOW_MS;
      },
      `a duration from 1ms to 1d, such as 30s or 5m`,
    ],
    repository: [
      (value) => typeof value === 'string' && /^[\w-]+\/[\w.-]+$/.test(value),
      'owner/name',
    ],
    memory: [(value) => typeof value === 'object' && value !== null, 'left out'],
  };

export function loopInputProblem(input: unknown): string | undefined {
  if (input === undefined || input === null) return undefined;
  if (typeof input !== 'object' || Array.isArray(input)) {
    return 'the input must be left out, or be an object such as {"once": true}';
  }
  for (const [key, value] of Object.entries(input)) {
    if (!Object.hasOwn(INPUT_FIELDS, key)) {
      // An input with a memory was written by a loop, perhaps of another version, and has no typo.
      if ('memory' in input) continue;
      return `unknown key ${JSON.stringify(key.slice(0, 50))}: use once, window, dryRun, runId or repository`;
    }
    const [isValid, rule] = INPUT_FIELDS[key as keyof LoopInput];
    if (value !== undefined && !isValid(value)) return `${key} must be ${rule}`;
  }
  const { once, window, dryRun, runId } = input as LoopInput;
  return !once && (window ?? runId ?? dryRun)
    ? 'window, dryRun and runId need "once": true'
    : undefined;
}

/** What a loop tells its own process. It leaves nothing in the history. */
export type LoopSinks = { loop: { cancelsStep(): void } };
