import { Command } from 'commander';
import type { StatusReport } from '../app/health/status.js';
import { jsonOption, relativeTime, report, table, type JsonFlag } from '../platform/cli/output.js';
import { describeDuration } from '../platform/duration.js';
import { openDatabase } from '../platform/postgres/database.js';
import { openPublisher } from '../platform/rabbitmq/publisher.js';
import { requireVariables } from '../platform/settings/variables.js';
import { connectTemporal } from '../runtime/command-context.js';
import { loadContext } from './context.js';
import { listedRepository } from './repository-option.js';

export function statusCommand() {
  return new Command('status')
    .description('show the loops and what is wrong; exits 1 if anything is')
    .option('--repository <owner/name>', 'list only its loops; every problem is still shown')
    .addOption(jsonOption())
    .action(async (flags: JsonFlag & { repository?: string }) => {
      const { config, log } = loadContext();
      const only = listedRepository(config, flags.repository);
      const env = requireVariables(config.env, 'DATABASE_URL', 'AMQP_URL', 'TEMPORAL_ADDRESS');
      const { readStatus } = await import('../app/health/status.js');
      const status = await readStatus({
        config,
        db: openDatabase(env.DATABASE_URL, log),
        publisher: openPublisher(env.AMQP_URL),
        temporal: await connectTemporal(config),
      });
      if (only) status.workers = status.workers.filter(({ repository }) => repository === only);
      report(flags, status, () => describeStatus(status));
      if (status.status !== 'ok') process.exitCode = 1;
    });
}

function describeStatus({ status, problems, workers }: StatusReport): string[] {
  const rows = workers.map((loop) => [
    loop.repository === null ? loop.worker : `${loop.worker} ${loop.repository}`,
    loop.state,
    loop.lastOutcome && `${loop.lastOutcome} ${String(relativeTime(loop.lastCycleAt))}`,
    relativeTime(loop.nextRunAt),
    describeDuration(loop.thresholdMs),
    loop.backlog,
  ]);
  return [
    ...table(['WORKER', 'STATE', 'LAST RESULT', 'NEXT RUN', 'THRESHOLD', 'BACKLOG'], rows),
    '',
    status === 'ok' ? 'All is well.' : `Health is ${status}:`,
    ...problems.flatMap(({ summary, detail }) => [
      `- ${summary}.`,
      ...(detail === null ? [] : [`  ${detail}`]),
    ]),
  ];
}
