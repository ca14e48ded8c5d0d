import { workers } from '../app/workers.js';
import { createLogger, type Logger } from '../platform/log.js';
import type { Temporal } from '../platform/temporal/connection.js';
import { temporalOptions } from '../platform/temporal/options.js';
import { loadConfig, type Config } from './config.js';

export function loadContext(): { config: Config; log: Logger } {
  const config = loadConfig(workers);
  return { config, log: createLogger(config.env.LOG_LEVEL) };
}

/**
 * For a command that steers loops. The connection ends with the process. Temporal's client takes
 * half a second to load, so commands import what uses it only when they run.
 */
export async function connectTemporal(config: Config): Promise<Temporal> {
  const options = temporalOptions(config.env);
  return (await import('../platform/temporal/connection.js')).openTemporal(options);
}

/** Aborts on SIGINT, SIGTERM or SIGHUP. A repeat changes nothing: a drain is short and bounded. */
export function shutdownSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  return controller.signal;
}
