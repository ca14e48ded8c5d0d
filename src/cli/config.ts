import { Command } from 'commander';
import { stringify } from 'yaml';
import { z } from 'zod';
import { features } from '../app/features.js';
import { jsonOption, printError, report, type JsonFlag } from '../platform/cli/output.js';
import { readEnvironmentFile } from '../platform/settings/environment.js';
import { maskEnvironment } from '../platform/settings/variables.js';
import { temporalOptions } from '../platform/temporal/options.js';
import {
  checkWorkerSecrets,
  settingsJsonSchema,
  settingsSchema,
  variablesOf,
} from '../runtime/config.js';
import { loadContext } from './context.js';

export function configCommand() {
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
      for (const [name, { origin, expandsElsewhere }] of readEnvironmentFile('.env')) {
        if (expandsElsewhere)
          printError(
            `Warning: ${origin}: ${name} has a $ outside single quotes. Hookwarden keeps it, but Docker Compose expands it. Put the value in single quotes.`,
          );
      }
      const written = z.encode(settingsSchema(features), settings) as object;
      const resolved = {
        settingsFile,
        environment: maskEnvironment(env, variablesOf(features)),
        settings: features.reduce(
          (masked, feature) => ({ ...masked, ...feature.maskSettings?.(settings) }),
          written,
        ),
      };
      report(flags, resolved, () =>
        stringify(resolved, { aliasDuplicateObjects: false }).trimEnd().split('\n'),
      );
    });
  command
    .command('schema')
    .description('print the JSON Schema of the settings file')
    .action(() => report({ json: true }, settingsJsonSchema(features), () => []));
  return command;
}
