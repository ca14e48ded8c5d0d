import { Command } from 'commander';
import { shutdownSignal } from '../runtime/command-context.js';
import { loadContext } from './context.js';

export function serveCommand(): Command {
  return new Command('serve')
    .description('migrate, and run the server and the worker in one process')
    .action(async () => {
      const { config, log } = loadContext();
      const signal = shutdownSignal();
      const { serve } = await import('../serve.js');
      await serve(config, log, { signal });
    });
}
