import { Command } from 'commander';
import { stringify } from 'yaml';
import { z } from 'zod';
import { workers } from '../app/workers.js';
import { maskedAlertSettings } from '../core/alerts/settings.js';
import { maskedDestination } from '../features/forwarding/destination-settings.js';
import { jsonOption, report, type JsonFlag } from '../platform/cli/output.js';
import { maskEnvironment } from '../platform/settings/variables.js';
import { temporalOptions } from '../platform/temporal/options.js';
import { loadContext } from '../runtime/command-context.js';
import { checkWorkerSecrets, settingsJsonSchema, settingsSchema } from '../runtime/config.js';

export function configCommand(): Command {
  const command = new Command('config').description('check the settings');
  command
    .command('check')
    .description('validate the settings and print them resolved, with secrets masked')
    .addOption(jsonOption())
    .action((flags: JsonFlag) => {
      const { config } = loadContext();
      const { env, settings, settingsFile } = config;
      // These read the key files, so that a wrong one shows here and not at the next start.
      if (env.TEMPORAL_ADDRESS !== undefined) temporalOptions(env);
      checkWorkerSecrets(config);
      const written = z.encode(settingsSchema(workers), settings) as object;
      const resolved = {
        settingsFile,
        environment: maskEnvironment(env),
        settings: {
          ...written,
          alerts: maskedAlertSettings(settings.alerts),
          destinations: settings.destinations.map(maskedDestination),
        },
      };
      report(flags, resolved, () =>
        stringify(resolved, { aliasDuplicateObjects: false }).trimEnd().split('\n'),
      );
    });
  command
    .command('schema')
    .description('print the JSON Schema of the settings file')
    .action(() => report({ json: true }, settingsJsonSchema(workers), () => []));
  return command;
}
