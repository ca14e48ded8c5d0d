import { registry, workers } from './app/workers.js';
import { startAlertSender } from './core/alerts/sender.js';
import { runBackgroundMigrations } from './core/background-migrations/run.js';
import { featuresOf } from './core/feature.js';
import { drained, pause } from './platform/deadline.js';
import { SECOND } from './platform/duration.js';
import { describeError } from './platform/errors.js';
import { createPinger, type Pinger } from './platform/healthchecks/pinger.js';
import type { Logger } from './platform/log.js';
import { retryUntilAvailable } from './platform/retry.js';
import { requireVariables } from './platform/settings/variables.js';
import { checkNamespace } from './platform/temporal/connection.js';
import { temporalOptions } from './platform/temporal/options.js';
import { cancellationSinks } from './runtime/cancellations.js';
import { checkWorkerSecrets, settingsOf, type Config } from './runtime/config.js';
import { reportProcessHealth } from './runtime/health/process-reporter.js';
import { planLoops } from './runtime/plan.js';
import { createLoopActivities } from './runtime/runs/activities.js';
import { openServices, type Services } from './runtime/services.js';
import { stepActivity } from './runtime/step.js';
import { createSupervisorActivities } from './runtime/supervision/activities.js';
import { startPolling } from './runtime/supervision/poller.js';
import { keepLoopsStarted } from './runtime/supervision/start-loops.js';
import { runWatchdog } from './runtime/supervision/watchdog.js';
import { readNewerSchema, whileSchemaFits } from './runtime/upgrades/step-aside.js';

export interface WorkerOptions {
  /** Drains the process. The loops stay in Temporal, for the next process to go on with. */
  signal: AbortSignal;
  /** Called with the cause and the fix when no loop can start. The process keeps polling. */
  onFatal(reason: string): void;
}

/** The Temporal worker process. It waits out any outage, and resolves once it has drained. */
export async function runWorker(
  config: Config,
  log: Logger,
  options: WorkerOptions,
): Promise<void> {
  const env = requireVariables(config.env, 'DATABASE_URL', 'AMQP_URL', 'TEMPORAL_ADDRESS');
  checkWorkerSecrets(config);
  const target = temporalOptions(env);
  const services = openServices(config, log);
  const temporal = services.temporal();
  const pinger = createPinger(config.settings.pings.timeout, log);
  const ended = new AbortController();
  const signal = AbortSignal.any([options.signal, ended.signal]);
  let background = Promise.resolve();
  let migrating = Promise.resolve();

  async function work(activities: object, until: AbortSignal) {
    migrating = runBackgroundMigrations(services, until);
    const repositoryLoops =
      workers.filter(({ scope }) => scope).length * config.settings.repositories.length;
    const sinks = cancellationSinks(services.db, env.DATABASE_URL, until);
    const poller = await retryUntilAvailable('Temporal', log, until, async () => {
      await checkNamespace(temporal);
      return startPolling(
        target,
        { activities, sinks },
        { repositoryLoops, ...config.settings.temporal },
        log,
        until,
      );
    });
    if (!poller) return;
    const { buildId } = poller;
    void runWatchdog(services, buildId, until);
    const onFatal = (reason: string) => until.aborted || options.onFatal(reason);
    keepLoopsStarted({ temporal, log, signal: until }, planLoops(registry, config), onFatal).catch(
      (error: unknown) => onFatal(describeError(error)),
    );
    await poller.stopped;
  }

  try {
    const newer = await readNewerSchema(services.db);
    if (newer) {
      options.onFatal(newer);
      return;
    }
    startAlertSender(services, config.settings.alerts, signal);
    background = runBackgrounds(services, signal);
    const { github, failures } = services;
    void reportProcessHealth(
      services,
      () => ({
        failureCounts: {
          github: github?.failureCount(),
          pings: pinger.failureCount(),
          ...failures.counts(),
        },
        quotas: github?.quotas(),
      }),
      signal,
    );
    const activities = createActivities(services, pinger);
    await whileSchemaFits(services, signal, (until) => work(activities, until));
  } finally {
    ended.abort();
    await Promise.all([drained(background, signal), drained(migrating, signal)]);
    const closing = [pinger.flush(), services.close()];
    await Promise.race([Promise.allSettled(closing), pause(SECOND)]);
  }
}

async function runBackgrounds(services: Services, signal: AbortSignal) {
  await Promise.all(
    workers.map(async (worker) =>
      worker.background?.(services, settingsOf(services.config, worker), signal),
    ),
  );
}

function createActivities(services: Services, pinger: Pinger): object {
  const steps = workers.flatMap((worker) =>
    Object.entries(worker.createSteps(services, settingsOf(services.config, worker))).map(
      ([name, step]) => [`${worker.name}.${name}`, stepActivity(step, services.log)] as const,
    ),
  );
  const ofWorkflows = featuresOf(services.config)
    .flatMap(({ workflows = {} }) => Object.values(workflows))
    .flatMap((create) => Object.entries(create(services)));
  return {
    ...createLoopActivities(services, workers, pinger),
    ...createSupervisorActivities(services, registry),
    ...Object.fromEntries(ofWorkflows),
    ...Object.fromEntries(steps),
  };
}
