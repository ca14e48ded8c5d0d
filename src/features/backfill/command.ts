import { Command, Option } from 'commander';
import {
  KINDS,
  MAX_LISTED,
  VERDICTS,
  type BackfillOptions,
  type BackfillReport,
} from '../../contracts/backfill.js';
import { jsonOption, printError, report, table, type JsonFlag } from '../../platform/cli/output.js';
import { openProgress } from '../../platform/cli/progress.js';
import { whenAborted } from '../../platform/deadline.js';
import { openDatabase } from '../../platform/postgres/database.js';
import { requireVariables } from '../../platform/settings/variables.js';
import { counted, withCommas } from '../../platform/text/counted.js';
import {
  connectTemporal,
  shutdownSignal,
  type LoadContext,
} from '../../runtime/command-context.js';
import { followBackfill } from '../../sdk/follow-backfill.js';
import { describeBackfill } from './rules/contract.js';

const TITLES = {
  pullRequests: 'pull requests',
  workflowRuns: 'workflow runs',
  jobs: 'jobs',
  issues: 'issues',
};

export function backfillCommand(load: LoadContext): Command {
  return new Command('backfill')
    .description(
      'load open pull requests, unfinished runs and their jobs, and correct rows that GitHub has closed',
    )
    .option('--repository <owner/name>', 'only this one')
    .option('--dry-run', 'list what would change, and change nothing')
    .addOption(
      new Option('--cancel', 'end the backfill that is running').conflicts([
        'repository',
        'dryRun',
      ]),
    )
    .addOption(jsonOption())
    .action(async (flags: BackfillOptions & JsonFlag & { cancel?: boolean }) => {
      const { config, log } = load();
      const env = requireVariables(config.env, 'DATABASE_URL', 'TEMPORAL_ADDRESS');
      const { controlBackfill } = await import('./control.js');
      const control = controlBackfill(
        await connectTemporal(config),
        openDatabase(env.DATABASE_URL, log),
      );
      if (flags.cancel) {
        const cancelled = await control.cancel();
        report(flags, { cancelled }, () => [
          cancelled ? 'Cancelled. What it had written stays.' : 'No backfill is running.',
        ]);
        return;
      }

      const interrupted = whenAborted(shutdownSignal());
      const started = await control.start(flags);
      if (started.attached) printError('A backfill is already running. Following it.');
      const progress = openProgress();
      const following = followBackfill(control, started, (now) =>
        progress.show(describeProgress(now), now.progress),
      );
      const result = await Promise.race([following, interrupted]).finally(progress.clear);
      if (!result) {
        throw new Error(
          'The backfill goes on in the worker process. Run the same command to follow it again, or `hookwarden backfill --cancel` to end it.',
        );
      }
      report(flags, result, () => describeResult(result));
      if (result.state !== 'finished' || result.problems.length > 0) process.exitCode = 1;
    });
}

function describeProgress(now: BackfillReport): string {
  if (now.state !== 'running') return now.detail;
  const { done, total } = now.repositories;
  const seen = KINDS.flatMap((kind) => Object.values(now[kind])).reduce(
    (sum, count) => sum + count,
  );
  return `${withCommas(done)} of ${counted(total, 'repository', 'repositories')}, ${counted(seen, 'row')} compared`;
}

function describeResult(result: BackfillReport): string[] {
  const { state, detail, dryRun, repositories, problems, changes } = result;
  const what = `The ${describeBackfill(result)}`;
  const through = counted(repositories.done, 'repository', 'repositories');
  const ending =
    state === 'finished' ? `${what} went through ${through}.` : `${what} did not finish. ${detail}`;
  if (repositories.total === 0 && problems.length === 0) return [ending];
  const rows = KINDS.map((kind) => [
    TITLES[kind],
    ...VERDICTS.map((verdict) => withCommas(result[kind][verdict])),
  ]);
  return [
    ...changes.map(({ subject, verdict }) => `${subject} would be ${verdict}`),
    ...(changes.length === MAX_LISTED
      ? [`Only the first ${withCommas(MAX_LISTED)} are listed.`]
      : []),
    ...(changes.length > 0 ? [''] : []),
    ...table(['', ...VERDICTS.map((verdict) => verdict.toUpperCase())], rows),
    '',
    dryRun ? `${ending} Nothing was changed.` : ending,
    ...(problems.length > 0 ? ['It had to leave these out:'] : []),
    ...problems.map(({ subject, reason }) => `- ${subject}: ${reason}`),
  ];
}
