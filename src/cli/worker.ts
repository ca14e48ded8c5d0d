import { Command } from 'commander';
import { drained } from '../platform/deadline.js';
import { shutdownSignal } from '../runtime/command-context.js';
import { loadContext } from './context.js';

export function workerCommand(): Command {
  return new Command('worker')
    .description('run the preflights, then the loops')
    .action(async () => {
      const { config, log } = loadContext();
      const fatal = new AbortController();
      const signal = AbortSignal.any([shutdownSignal(), fatal.signal]);
      const { runWorker } = await import('../worker.js');
      const { warnOfOldServices } = await import('../app/doctor/versions.js');
      warnOfOldServices(config.env, log, signal);
      const onFatal = (reason: string) => fatal.abort(new Error(`No loop was started. ${reason}`));
      await drained(runWorker(config, log, { signal, onFatal }), signal);
      fatal.signal.throwIfAborted();
    });
}
