import { Command } from 'commander';
import { childEnvironment } from '../dev/stack/programs/programs.js';
import { claimDirectory } from '../dev/stack/stack-directory.js';
import type { Stack } from '../dev/stack/stack.js';
import { printError, report } from '../platform/cli/output.js';
import {
  forgetEnvironment,
  inheritedEnvironment,
  LOCAL_DIRECTORY,
} from '../platform/settings/environment.js';
import { shutdownSignal } from '../runtime/command-context.js';

export function demoCommand(): Command {
  return new Command('demo')
    .description('watch three repairs on a simulated GitHub; needs and uses none of your settings')
    .option('--exit', 'end after the three repairs')
    .action(async ({ exit = false }: { exit?: boolean }) => {
      const signal = shutdownSignal();
      // Finding and installing the services' programs may need the user's proxy or cache.
      const environment = inheritedEnvironment();
      forgetEnvironment(childEnvironment(environment));
      const directory = await claimDirectory(`${LOCAL_DIRECTORY}/demo`, printError, {
        command: 'demo',
        empty: true,
      });
      let stack: Stack | undefined;
      try {
        const { startStack } = await import('../dev/stack/stack.js');
        const { runDemo } = await import('../dev/demo/demo.js');
        const plan = { postgres: {}, rabbitmq: {}, temporal: {} };
        stack = await startStack(directory, plan, { environment, report: printError, signal });
        const { postgres, rabbitmq, temporal } = stack as {
          [Name in keyof Stack]: NonNullable<Stack[Name]>;
        };
        const services = {
          DATABASE_URL: postgres.url,
          AMQP_URL: rabbitmq.url,
          TEMPORAL_ADDRESS: temporal.address,
          TEMPORAL_UI_URL: temporal.uiUrl,
        };
        const say = (line: string) => report({}, null, () => [line]);
        await runDemo({ folder: directory.path, services, exit, say, signal });
      } catch (error) {
        // Ctrl-C during the start is no failure.
        if (!signal.aborted) throw error;
      } finally {
        if (stack) printError('Stopping the local services');
        await stack?.stop();
        directory.release();
      }
    });
}
