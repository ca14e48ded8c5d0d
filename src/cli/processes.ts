import { Command } from 'commander';
import { jsonOption, report, type JsonFlag } from '../platform/cli/output.js';
import { drained, whenAborted } from '../platform/deadline.js';
import type { Logger } from '../platform/log.js';
import { migrate } from '../platform/postgres/migrate.js';
import { requireVariables } from '../platform/settings/variables.js';
import { shutdownSignal } from '../runtime/command-context.js';
import type { Config } from '../runtime/config.js';
import { loadContext } from './context.js';

/** A command that runs until the process is told to stop. */
function processCommand(
  name: string,
  description: string,
  run: (config: Config, log: Logger, signal: AbortSignal) => Promise<void>,
) {
  return new Command(name).description(description).action(() => {
    const { config, log } = loadContext();
    return run(config, log, shutdownSignal());
  });
}

export const processCommands = (): Command[] => [
  processCommand('serve', 'migrate, and run the server and the worker in one process', serve),
  processCommand('server', 'run the intake, the relay and the admin API', server),
  processCommand('worker', 'run the preflights, then the loops', worker),
];

async function serve(config: Config, log: Logger, signal: AbortSignal): Promise<void> {
  await (await import('../serve.js')).serve(config, log, { signal });
}

async function server(config: Config, log: Logger, signal: AbortSignal) {
  const { startServer } = await import('../server.js');
  const started = await startServer(config, log);
  const { warnOfOldServices } = await import('../app/doctor/versions.js');
  warnOfOldServices(config.env, log, signal);
  await whenAborted(signal);
  await started.close();
}

async function worker(config: Config, log: Logger, shutdown: AbortSignal) {
  const fatal = new AbortController();
  const signal = AbortSignal.any([shutdown, fatal.signal]);
  const { runWorker } = await import('../worker.js');
  const { warnOfOldServices } = await import('../app/doctor/versions.js');
  warnOfOldServices(config.env, log, signal);
  const onFatal = (reason: string) => fatal.abort(new Error(`No loop was started. ${reason}`));
  await drained(runWorker(config, log, { signal, onFatal }), signal);
  fatal.signal.throwIfAborted();
}

export function migrateCommand() {
  return new Command('migrate')
    .description('bring the database schema up to date')
    .addOption(jsonOption())
    .action(async (flags: JsonFlag) => {
      const { config, log } = loadContext();
      const applied = await migrate(requireVariables(config.env, 'DATABASE_URL').DATABASE_URL, log);
      report(flags, { applied }, () =>
        applied.length === 0
          ? ['The schema is up to date.']
          : applied.map((name) => `Applied ${name}`),
      );
    });
}
