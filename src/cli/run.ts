import { Command } from 'commander';
import { findLoop, findWorker } from '../app/workers.js';
import { jsonOption, report } from '../platform/cli/output.js';
import { whenAborted } from '../platform/deadline.js';
import { UsageError } from '../platform/errors.js';
import { openDatabase } from '../platform/postgres/database.js';
import { requireVariables } from '../platform/settings/variables.js';
import { connectTemporal, shutdownSignal } from '../runtime/command-context.js';
import type { RunOptions } from '../runtime/runs/one-off.js';
import { listVerdicts } from '../runtime/runs/verdicts.js';
import { loadContext } from './context.js';
import { chosenRepository, repositoryOption } from './repository-option.js';

export function runCommand(): Command {
  return new Command('run')
    .description('make one tracked run, and print its run log event as JSON')
    .argument('<worker>')
    .option('--window <duration>', 'how long to consume, such as 30s')
    .option('--dry-run', 'add each verdict to the event, and change nothing')
    .addOption(repositoryOption())
    .addOption(jsonOption())
    .action(async (name: string, { window, dryRun, repository }: RunOptions) => {
      const worker = findWorker(name);
      if (window !== undefined && !worker.window) {
        throw new UsageError(`${name} consumes no queue, so it has no window. Leave out --window.`);
      }
      if (dryRun && !worker.hasDryRun)
        throw new UsageError(`${name} repairs nothing, so it has no dry run.`);
      const { config, log } = loadContext();
      const target = findLoop(name, chosenRepository(worker, config, repository));
      const db =
        dryRun && openDatabase(requireVariables(config.env, 'DATABASE_URL').DATABASE_URL, log);
      const temporal = await connectTemporal(config);
      const { awaitRun, startRun } = await import('../runtime/runs/one-off.js');
      const { signalLoopIfRunning } = await import('../runtime/loops/client.js');
      const run = await startRun(temporal, target, { window, dryRun });
      // Ctrl-C ends the run too. Otherwise it would go on unseen, for up to half an hour.
      whenAborted(shutdownSignal())
        .then(() => signalLoopIfRunning(temporal, run.workflowId, 'stop'))
        .catch(() => undefined);
      const { event, failure } = await awaitRun(temporal, run);
      const verdicts = db && (await listVerdicts(db, run.runId));
      report({ json: dryRun }, { ...event, verdicts }, () => [JSON.stringify(event)]);
      if (failure) throw new Error(`The run failed. ${failure.message}`);
    });
}
