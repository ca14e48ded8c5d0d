import { warnOfOldServices } from './app/doctor/versions.js';
import { drained, pause, whenAborted } from './platform/deadline.js';
import { SECOND } from './platform/duration.js';
import { describeError } from './platform/errors.js';
import type { Logger } from './platform/log.js';
import { migrate } from './platform/postgres/migrate.js';
import { retryUntilAvailable } from './platform/retry.js';
import { requireServerVariables } from './platform/settings/variables.js';
import { checkWorkerSecrets, type Config } from './runtime/config.js';
import { startServer, type Addresses } from './server.js';

const WORKER_RESTART_MS = 30 * SECOND;

export interface ServeOptions {
  signal: AbortSignal;
  /** Called as soon as the intake listens, which is before the loops start. */
  onReady?(addresses: Addresses): void;
  /** Called after that, once the database has its schema. */
  onMigrated?(addresses: Addresses): void;
}

/** The server and the worker in one process. The intake stays up whatever happens to the rest. */
export async function serve(config: Config, log: Logger, options: ServeOptions): Promise<void> {
  const { signal } = options;
  const env = requireServerVariables(config.env);
  // A wrong setting ends the start here. Later, nothing may take the intake down.
  checkWorkerSecrets(config);
  const server = await startServer(config, log);
  options.onReady?.(server.addresses);
  warnOfOldServices(config.env, log, signal);
  const onFatal = (reason: string) =>
    log.error(`No loop was started, and the intake stays up. ${reason}`);

  async function keepWorking() {
    // Loaded only now, since the Temporal worker's modules would keep the intake waiting.
    const { runWorker } = await import('./worker.js');
    const applied = await retryUntilAvailable('PostgreSQL', log, signal, () =>
      migrate(env.DATABASE_URL, log),
    ).catch(
      // The preflight gets the same error, so `status` shows it too.
      (err: unknown) => log.error({ err }, 'the database was not migrated'),
    );
    if (applied?.length) log.info({ migrations: applied }, 'the database was migrated');
    if (applied) options.onMigrated?.(server.addresses);
    while (!signal.aborted) {
      await runWorker(config, log, { signal, onFatal }).catch((error: unknown) =>
        onFatal(describeError(error)),
      );
      await pause(WORKER_RESTART_MS, signal);
    }
  }

  await Promise.all([
    drained(keepWorking(), signal),
    whenAborted(signal).then(() => server.close()),
  ]);
}
