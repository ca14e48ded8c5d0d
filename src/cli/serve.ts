import { Command } from 'commander';
import { loadContext, shutdownSignal } from '../runtime/command-context.js';

export function serveCommand(): Command {
  return new Command('serve')
    .description('migrate, and run the server and the worker in one process')
    .action(async () => {
      const { config, log } = loadContext();
      const signal = shutdownSignal();
      const { serve } = await import('../app/serve.js');
      await serve(config, log, { signal });
    });
}
