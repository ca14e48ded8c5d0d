import { Command } from 'commander';
import { findLoop, findWorker } from '../app/workers.js';
import { jsonOption, report, type JsonFlag } from '../platform/cli/output.js';
import { whenAborted } from '../platform/deadline.js';
import { UsageError } from '../platform/errors.js';
import { openDatabase } from '../platform/postgres/database.js';
import { requireVariables } from '../platform/settings/variables.js';
import { connectTemporal, shutdownSignal } from '../runtime/command-context.js';
import { loopName } from '../runtime/health/report.js';
import { WAITING_FOR_WORKER } from '../runtime/loops/contract.js';
import type { RunOptions } from '../runtime/runs/one-off.js';
import { listVerdicts } from '../runtime/runs/verdicts.js';
import { loadContext } from './context.js';
import { chosenRepository, repositoryOption } from './repository-option.js';

const ACTIONS = [
  ['trigger', "cut a loop's sleep short", 'will run now'],
  ['pause', 'close an open window, and start no cycle until resume', 'is paused'],
  ['resume', 'end a pause', 'is resumed'],
  ['stop', 'end a loop until the next start of a worker process', 'is stopping'],
  ['start', 'start a loop that is not running', 'is started'],
] as const;

export function steerCommands(): Command[] {
  return ACTIONS.map(([action, description, done]) =>
    new Command(action)
      .description(description)
      .argument('<worker>')
      .addOption(repositoryOption())
      .addOption(jsonOption())
      .action(async (name: string, flags: JsonFlag & { repository?: string }) => {
        const definition = findWorker(name);
        const { config } = loadContext();
        const target = findLoop(name, chosenRepository(definition, config, flags.repository));
        const { steerLoop } = await import('../runtime/loops/steering.js');
        const request = action === 'trigger' ? 'runNow' : action;
        const { taken } = await steerLoop(await connectTemporal(config), target, request);
        report(flags, { ...target, action, taken }, () => [
          `${loopName(target)} ${taken ? `${done}.` : WAITING_FOR_WORKER}`,
        ]);
      }),
  );
}

export function runCommand() {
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
