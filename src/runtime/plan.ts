import { createHash } from 'node:crypto';
import { DAY, MINUTE, SECOND } from '../platform/duration.js';
import type { Failure } from '../platform/errors.js';
import { settingsOf, type Config } from './config.js';
import type { PreflightDefinition, WorkerDefinition } from './define-worker.js';
import type { Plan } from './loops/contract.js';
import { HEARTBEAT_TIMEOUT_MS, type CyclePlan, type LoopTiming, type Run } from './runs/run.js';
import { FEWER_ACTIONS } from './settings.js';

export interface Registry {
  preflights: readonly PreflightDefinition[];
  workers: readonly WorkerDefinition[];
}

/** Which preflights and loops the settings call for. Pure: it needs no service. */
export function planLoops({ preflights, workers }: Registry, config: Config): Plan {
  const { repositories, backoff } = config.settings;
  return {
    preflights: preflights
      .filter(({ scope }) => scope === 'global' || repositories.length > 0)
      .map(({ name, scope }) => ({ name, repositories: scope === 'global' ? null : repositories })),
    loops: workers
      .filter((worker) => isPlanned(worker, config))
      // They start in this order, and hundreds of repositories take a while.
      .toSorted((a, b) => Number(a.scope !== undefined) - Number(b.scope !== undefined))
      .flatMap((worker) => {
        const loop = {
          worker: worker.name,
          early: worker.consumesDeliveries ?? false,
          ...loopTiming(worker, config),
        };
        return repositoriesOf(worker, config).map((repository) => ({ ...loop, repository }));
      }),
    backoff,
  };
}

export function repositoriesOf(worker: WorkerDefinition, config: Config): (string | null)[] {
  return worker.scope === 'repository' ? config.settings.repositories : [null];
}

export function isPlanned(worker: WorkerDefinition, config: Config): boolean {
  const own = settingsOf(config, worker);
  return own.enabled && (worker.hasWork?.(own, config) ?? true);
}

/** Clamps to the range that HealthChecks accepts. */
const forHealthChecks = (ms: number) => Math.min(Math.max(ms, MINUTE), 365 * DAY);

/** A loop's time limits, which all derive from its longest healthy cycle. */
export function livenessOf(worker: WorkerDefinition, config: Config) {
  const own = settingsOf(config, worker);
  const { health, pings } = config.settings;
  const worstCycleMs = worker.worstCycleMs(own, config);
  return {
    /** The longest from the end of one cycle to the end of the next. It is the start-up grace too. */
    thresholdMs: own.sleepBetweenCycles + worstCycleMs + health.slack,
    // Runs that start within the ping interval are not pinged, and the last of them may be the worst.
    checkPeriodMs: forHealthChecks(pings.minInterval + worstCycleMs + own.sleepBetweenCycles),
    // After `/start`, the success must come within the grace.
    checkGraceMs: forHealthChecks(worstCycleMs + health.slack),
  };
}

export function planCycle(
  worker: WorkerDefinition,
  config: Config,
  { trigger, startedAt }: Pick<Run, 'trigger' | 'startedAt'>,
  explicitWindowMs?: number,
): CyclePlan {
  const own = settingsOf(config, worker);
  const window = worker.window?.(own, { once: trigger === 'once', startedAt: new Date(startedAt) });
  const windowMs = window ? (explicitWindowMs ?? window.ms) : 0;
  return {
    ...loopTiming(worker, config),
    windowMs,
    peakHours: window?.peakHours ?? false,
    // The worst cycle counts the loop's window. A run outside the loop may have a longer one.
    stepLimitMs:
      worker.worstCycleMs(own, config) +
      config.settings.health.slack / 2 +
      (trigger === 'once' ? windowMs : 0),
    // Each open window costs Temporal a write per heartbeat, and another per timeout period.
    takeoverMs: Math.min(
      Math.max(
        config.settings.temporal.fewerActions ? FEWER_ACTIONS.takeoverMs : HEARTBEAT_TIMEOUT_MS,
        repositoriesOf(worker, config).length * SECOND,
      ),
      2 * MINUTE,
    ),
    backoff: config.settings.backoff,
  };
}

/** Why a run that was started by hand cannot be made, if it cannot. */
export function invalidRunFailure(
  worker: WorkerDefinition,
  { dryRun, repository }: Run,
  config: Config,
): Failure | undefined {
  const invalid = (why: string): Failure => ({
    errorClass: 'permanent',
    message: `${worker.name} ${why}.`,
  });
  // It must never run for real when a dry run was asked for.
  if (dryRun && !worker.hasDryRun) return invalid('repairs nothing, so it has no dry run');
  if (worker.scope !== 'repository')
    return repository === null ? undefined : invalid('takes no repository');
  if (repository === null) return invalid('needs the input {"repository": "owner/name"}');
  if (config.settings.repositories.includes(repository)) return undefined;
  // Not permanent: the loop of a repository that was just removed gets here before its `stop`.
  return {
    errorClass: 'unknown',
    message: `${repository} is not in the setting \`repositories\`. Add it, and restart.`,
  };
}

export function loopTiming(worker: WorkerDefinition, config: Config): LoopTiming {
  const own = settingsOf(config, worker);
  return {
    sleepMs: own.sleepBetweenCycles,
    ...(worker.aligned && { aligned: true }),
    settingsDigest: createHash('sha256').update(JSON.stringify(own)).digest('hex').slice(0, 16),
  };
}
