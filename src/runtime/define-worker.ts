import { SECOND } from '../platform/duration.js';
import type { Sql } from '../platform/postgres/database.js';
import type { QueueName } from '../platform/rabbitmq/queues.js';
import type { Config, Configurable, LoopSettings } from './config.js';
import type { RunLogEvent } from './runs/run.js';
import type { Services } from './services.js';
import type { Step } from './step.js';

/** How far a window may overrun: a connect and its retry, the current batch, and the close. */
export const WINDOW_OVERRUN_MS = 30 * SECOND;

/** All that start-up, the CLI, the API and the loop need to know about a worker. */
export interface WorkerDefinition<
  Name extends string = string,
  Own extends LoopSettings = LoopSettings,
  Steps extends Record<string, Step> = Record<string, Step>,
> extends Configurable<Own> {
  name: Name;
  /** One cycle, in a few words. */
  summary: string;
  /** With `repository`, it has a loop for each one in the settings. Its steps get a task queue of their own. */
  scope?: 'repository';
  /** It moves deliveries along, so its loop does not wait for a preflight that GitHub holds up. */
  consumesDeliveries?: boolean;
  /** Its cycles start at each multiple of `sleepBetweenCycles` on the clock. */
  aligned?: boolean;
  /** The time between its ticks, where that may be longer than its sleep. */
  intervalMs?(settings: NoInfer<Own>, config: Config): number;
  /** False if the settings leave it nothing to do, so that no loop starts. */
  hasWork?(settings: NoInfer<Own>, config: Config): boolean;
  /** Runs at start-up if it gets no loop, to clear what earlier settings left behind. */
  whenUnplanned?(services: Services, settings: NoInfer<Own>): Promise<void>;
  /** Runs in every worker process, loop or no loop, until the signal. It waits out any failure. */
  background?(services: Services, settings: NoInfer<Own>, signal: AbortSignal): Promise<void>;
  /** Counts the rows that it has yet to finish, or names the queue whose depth is its backlog. */
  backlog?: ((sql: Sql) => Promise<number>) | QueueName;
  /** What one run repaired, by kind, for the metrics. */
  repairs?(event: RunLogEvent): Record<string, unknown>;
  /** Whether its steps obey `run.dryRun`. */
  hasDryRun?: boolean;
  /** The longest that a healthy cycle of the loop can take. Its time limits derive from this. */
  worstCycleMs(settings: NoInfer<Own>, config: Config): number;
  /** For a worker that consumes a queue: how long a cycle that starts now does so. */
  window?(
    settings: NoInfer<Own>,
    cycle: { once: boolean; startedAt: Date },
  ): { ms: number; peakHours?: boolean };
  createSteps(services: Services, settings: NoInfer<Own>): Steps;
}

/** The `window` of a worker whose settings have `windowFields`. */
export const consumingWindow = (
  { window, onceWindow }: { window: number; onceWindow: number },
  { once }: { once: boolean },
) => ({ ms: once ? onceWindow : window });

export function defineWorker<
  const Name extends string,
  Own extends LoopSettings,
  Steps extends Record<string, Step>,
>(definition: WorkerDefinition<Name, Own, Steps>) {
  return definition;
}

export type StepsOf<Worker extends WorkerDefinition> = ReturnType<Worker['createSteps']>;

/** A check that must pass before a new loop starts. It throws an outage to be tried again. */
export interface PreflightDefinition {
  name: string;
  /** With `repository`, it is planned for each one in the settings, and checks them side by side. */
  scope: 'global' | 'repository';
  check(services: Services, repositories: string[], signal: AbortSignal): Promise<void>;
}
