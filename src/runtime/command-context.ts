import type { Logger } from '../platform/log.js';
import type { Temporal } from '../platform/temporal/connection.js';
import { temporalOptions } from '../platform/temporal/options.js';
import type { Config } from './config.js';

/** Reads and checks the settings. A command calls it only once it runs, so `--help` needs none. */
export type LoadContext = () => { config: Config; log: Logger };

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
