import type { FailureCount } from '../../platform/failure-count.js';
import type { RunOutcome } from '../runs/run.js';

export const SERVICES = ['postgres', 'rabbitmq', 'temporal'] as const;
/** Servers that others run. Restarting Hookwarden does not fix them. */
export const EXTERNAL_SERVERS = ['github', 'pings', 'alerts'] as const;
export type ServiceName = (typeof SERVICES)[number];

export const TITLES = {
  postgres: 'PostgreSQL',
  rabbitmq: 'RabbitMQ',
  temporal: 'Temporal',
  github: 'GitHub',
  pings: 'The ping server',
  alerts: 'The alert endpoint',
};

/** Work that a process does outside any loop, so that no failed cycle would report it. */
export interface BackgroundTask {
  /** The subject of its problem and its alert. */
  name: string;
  /** It begins the sentence "… keeps failing". */
  title: string;
}

export const WATCHDOG_TASK: BackgroundTask = { name: 'watchdog', title: 'The workflow watchdog' };
/** This many failures in a row of a background task are a problem. */
export const REPEATED_FAILURES = 3;

export type LoopState =
  | 'running'
  | 'sleeping'
  | 'backing-off'
  | 'paused'
  | 'stopped'
  | 'failed'
  | 'not-started'
  | 'overdue'
  /** Its workflow task keeps failing. */
  | 'stalled'
  /** The settings plan no loop for it. */
  | 'disabled'
  /** Temporal does not answer. */
  | 'unknown';

export interface LoopHealth {
  worker: string;
  repository: string | null;
  workflowId: string;
  state: LoopState;
  lastOutcome: RunOutcome | null;
  lastError: string | null;
  /** When its last cycle ended, well or not. */
  lastCycleAt: Date | null;
  nextRunAt: Date | null;
  consecutiveFailures: number;
  /** It includes the current backoff. */
  thresholdMs: number;
  /** It is overdue from here plus the threshold. Null while it is not expected to cycle. */
  staleFrom: Date | null;
}

export function loopName({
  worker,
  repository,
}: Pick<LoopHealth, 'worker' | 'repository'>): string {
  return repository === null ? worker : `${worker} of ${repository}`;
}

export interface Problem {
  /** Such as `worker:service` or `postgres`. */
  subject: string;
  /** `failing`: a restart may fix it. `degraded`: a restart would not. */
  level: 'failing' | 'degraded';
  /** It is shown without the admin token, so it holds no error message or private name. */
  summary: string;
  /** An error's message, for those who hold the token. */
  detail: string | null;
}

export interface HealthReport {
  status: 'ok' | 'degraded' | 'failing';
  checkedAt: Date;
  problems: Problem[];
  services: Record<ServiceName, 'up' | 'down'>;
  supervisor: { state: string; detail: string };
  workers: LoopHealth[];
}

/** By the name of an external server or a background task. */
export type FailureCounts = Partial<Record<string, FailureCount>>;
