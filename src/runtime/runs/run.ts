import type { RunItem } from '../../contracts/worker-runs.js';
import type { Backoff } from '../../platform/backoff.js';
import { SECOND } from '../../platform/duration.js';
import type { Failure } from '../../platform/errors.js';

/** How long until Temporal notices a killed worker. Another must resume its step within 15 s. */
export const HEARTBEAT_TIMEOUT_MS = 8 * SECOND;

export type RunOutcome = Exclude<RunItem['outcome'], 'running' | 'interrupted'>;

/** Which run this is. Every step gets it. */
export interface Run {
  runId: string;
  worker: string;
  /** Set for a per-repository worker. */
  repository: string | null;
  trigger: 'loop' | 'once';
  dryRun: boolean;
  workflowId: string;
  startedAt: string;
}

/** A cycle's result: a snake_case name and its counts. It never holds a payload or a secret. */
export interface RunReport {
  event: string;
  [field: string]: unknown;
}

export interface RunLogEvent extends RunReport {
  run_id: string;
}

export interface RunResult extends Run {
  finishedAt: string;
  outcome: RunOutcome;
  event: RunLogEvent;
  failure: Failure | null;
}

/** The settings that a workflow needs, read anew for each cycle. */
export interface CyclePlan extends LoopTiming {
  /** 0 for a worker that consumes no queue. */
  windowMs: number;
  peakHours: boolean;
  stepLimitMs: number;
  /** The steps' heartbeat timeout. Workflow histories store it under this key. */
  takeoverMs: number;
  backoff: Backoff;
}

export interface LoopTiming {
  sleepMs: number;
  /** Runs start at each multiple of `sleepMs` on the clock, and not that long after the last. */
  aligned?: boolean;
  /** Changes whenever the worker's settings do. */
  settingsDigest: string;
}

/** One thing that a dry run would do. */
export interface Verdict {
  /** Such as `job 42` or `acme/api#7`. A run has one verdict per subject. */
  subject: string;
  verdict: string;
  detail?: string | null;
}

/** Added to the event of a run that left out a step which needs GitHub. */
export const NO_CREDENTIALS = { skipped: 'no GitHub credentials' };
