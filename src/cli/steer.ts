import { Command } from 'commander';
import { findLoop, findWorker } from '../app/workers.js';
import { jsonOption, report, type JsonFlag } from '../platform/cli/output.js';
import { connectTemporal } from '../runtime/command-context.js';
import { loopName } from '../runtime/health/report.js';
import { WAITING_FOR_WORKER } from '../runtime/loops/contract.js';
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
