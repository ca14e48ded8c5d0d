import { Command } from 'commander';
import { findWorker, registry } from '../app/workers.js';
import { jsonOption, report, table, type JsonFlag } from '../platform/cli/output.js';
import { describeDuration } from '../platform/duration.js';
import { settingsOf } from '../runtime/config.js';
import { loopId } from '../runtime/loops/contract.js';
import { planLoops } from '../runtime/plan.js';
import { loadContext } from './context.js';

export function planCommand() {
  return new Command('plan')
    .description('print the preflights and loops that the settings call for; needs no service')
    .addOption(jsonOption())
    .action((flags: JsonFlag) => {
      const { config } = loadContext();
      const { preflights, loops } = planLoops(registry, config);
      const items = [
        ...preflights.flatMap(({ name, repositories }) =>
          (repositories ?? [null]).map((repository) => ({
            id: ['preflight', name, repository ?? []].flat().join(':'),
            phase: 'preflight',
            name,
            repository,
            everyMs: null,
          })),
        ),
        ...loops.map(({ worker: name, repository, sleepMs }) => {
          const worker = findWorker(name);
          const everyMs = worker.intervalMs?.(settingsOf(config, worker), config) ?? sleepMs;
          return { id: loopId(name, repository), phase: 'work', name, repository, everyMs };
        }),
      ];
      const rows = items.map(({ id, everyMs }) => [
        id,
        everyMs === null ? '' : `every ${describeDuration(everyMs)}`,
      ]);
      report(flags, { items }, () => table(['', ''], rows).slice(1));
    });
}
