import { Command } from 'commander';
import { syncChecks, type SyncReport } from '../app/health/sync-checks.js';
import { jsonOption, printError, report, table, type JsonFlag } from '../platform/cli/output.js';
import { describeDuration, SECOND } from '../platform/duration.js';
import { loadContext } from './context.js';

interface Flags extends JsonFlag {
  channels: string;
  dryRun?: boolean;
}

export function healthchecksCommand() {
  const command = new Command('healthchecks').description(
    "manage the workers' checks at HealthChecks",
  );
  command
    .command('sync')
    .description("create or update each worker's check, with the timing that its settings give")
    .option(
      '--channels <list>',
      'integrations to notify: names or ids with commas between, or * for all',
      '*',
    )
    .option('--dry-run', 'show what would change, and change nothing')
    .addOption(jsonOption())
    .action(async ({ channels, dryRun = false, ...flags }: Flags) => {
      const synced = await syncChecks(loadContext().config, { channels, dryRun });
      report(flags, synced, () => describe(synced));
      if (synced.channelIds.length === 0) {
        printError(
          'These checks notify no one. Add an integration to the project, and sync again with it in --channels.',
        );
      }
      for (const { worker, error } of synced.items) {
        if (error === null) continue;
        printError(`${worker}: ${error}`);
        process.exitCode = 1;
      }
    });
  return command;
}

function describe({ dryRun, items }: SyncReport): string[] {
  if (items.length === 0) return ['No worker has a loop, so none needs a check.'];
  const rows = items.map(({ worker, result, periodSeconds, graceSeconds }) => [
    worker,
    dryRun && (result === 'created' || result === 'updated') ? `would be ${result}` : result,
    describeDuration(periodSeconds * SECOND),
    describeDuration(graceSeconds * SECOND),
  ]);
  const envLines = items.flatMap(({ envLine }) => envLine ?? []);
  return [
    ...table(['WORKER', 'CHECK', 'PERIOD', 'GRACE'], rows),
    ...(envLines.length === 0
      ? []
      : ['', 'Put these lines in .env, and restart the worker processes:', '', ...envLines]),
  ];
}
