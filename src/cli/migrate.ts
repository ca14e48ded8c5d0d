import { Command } from 'commander';
import { jsonOption, report, type JsonFlag } from '../platform/cli/output.js';
import { migrate } from '../platform/postgres/migrate.js';
import { requireVariables } from '../platform/settings/variables.js';
import { loadContext } from './context.js';

export function migrateCommand(): Command {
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
