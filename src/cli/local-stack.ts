import { Command } from 'commander';
import { features } from '../app/features.js';
import { featuresOf } from '../core/feature.js';
import { startBots } from '../dev/stack/bots.js';
import { planStack, writeLocalEnvironment } from '../dev/stack/environment-file.js';
import { checkListenerPorts } from '../dev/stack/ports.js';
import { childEnvironment } from '../dev/stack/programs/programs.js';
import type { Stack } from '../dev/stack/stack.js';
import { claimDirectory, type StackDirectory } from '../dev/stack/stack-directory.js';
import { welcome } from '../dev/stack/welcome.js';
import { jsonOption, printError, report, type JsonFlag } from '../platform/cli/output.js';
import {
  forgetEnvironment,
  inheritedEnvironment,
  LOCAL_DIRECTORY,
  readVariables,
} from '../platform/settings/environment.js';
import type { Environment } from '../platform/settings/variables.js';
import { shutdownSignal } from '../runtime/command-context.js';
import { loadConfig } from '../runtime/config.js';
import { loadContext } from './context.js';

export function upCommand() {
  return new Command('up')
    .description('start a local copy of each service that has no address set, then serve')
    .addOption(jsonOption())
    .action(async (flags: JsonFlag) => {
      const signal = shutdownSignal();
      // Only what the user set: the last start's addresses would look like services of their own.
      const { env } = loadConfig(features, readVariables({ local: false }));
      const plan = planStack(env);
      // Before the ports, which a second `up` in this folder would find taken by the first.
      const directory = await claimDirectory(LOCAL_DIRECTORY, printError);
      let stack: Stack | undefined;
      try {
        await checkListenerPorts(env);
        const { startStack } = await import('../dev/stack/stack.js');
        const host = { environment: inheritedEnvironment(), report: printError, signal };
        stack = await startStack(directory, plan, host);
        await serveOn(stack, directory, env, flags, signal);
      } catch (error) {
        // Ctrl-C during the start is no failure.
        if (!signal.aborted) throw error;
      } finally {
        if (stack && Object.keys(plan).length > 0) printError('Stopping the local services');
        await stack?.stop();
        directory.release();
      }
    });
}

async function serveOn(
  stack: Stack,
  { state }: StackDirectory,
  own: Environment,
  flags: JsonFlag,
  signal: AbortSignal,
) {
  writeLocalEnvironment(own, stack, state);
  const { config, log } = loadContext();
  const { serve } = await import('../serve.js');
  const ended = new AbortController();
  await serve(config, log, {
    signal,
    onReady(addresses) {
      // Port 0 asks for any free one, which is known only now.
      const inUse = {
        PORT: own.PORT || Number(new URL(addresses.webhookUrl).port),
        ADMIN_PORT: own.ADMIN_PORT || Number(new URL(addresses.adminUrl).port),
      };
      writeLocalEnvironment({ ...own, ...inUse }, stack, state);
      const found = {
        ...addresses,
        temporalAddress: config.env.TEMPORAL_ADDRESS ?? null,
        temporalUiUrl: config.env.TEMPORAL_UI_URL ?? null,
      };
      report(flags, found, () => welcome(found, own));
    },
    onMigrated({ adminUrl }) {
      const env = { ...inheritedEnvironment(), ADMIN_PORT: new URL(adminUrl).port };
      startBots(
        featuresOf(config).flatMap((feature) => feature.startWithUp?.(config) ?? []),
        env,
        AbortSignal.any([signal, ended.signal]),
      );
    },
  }).finally(() => ended.abort());
}

export function demoCommand() {
  return new Command('demo')
    .description('watch four repairs on a simulated GitHub; needs and uses none of your settings')
    .option('--exit', 'end after the repairs')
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
