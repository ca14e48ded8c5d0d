import { Command } from 'commander';
import { whenAborted } from '../platform/deadline.js';
import { shutdownSignal } from '../runtime/command-context.js';
import { loadContext } from './context.js';

export function serverCommand(): Command {
  return new Command('server')
    .description('run the intake, the relay and the admin API')
    .action(async () => {
      const { config, log } = loadContext();
      const signal = shutdownSignal();
      const { startServer } = await import('../server.js');
      const server = await startServer(config, log);
      const { warnOfOldServices } = await import('../app/doctor/versions.js');
      warnOfOldServices(config.env, log, signal);
      await whenAborted(signal);
      await server.close();
    });
}
