import { Command } from 'commander';
import type { AuditOptions, AuditReport } from '../../../contracts/recovery.js';
import { eventName } from '../../../core/deliveries/rules/delivery.js';
import {
  jsonOption,
  relativeTime,
  report,
  table,
  type JsonFlag,
} from '../../../platform/cli/output.js';
import { openProgress } from '../../../platform/cli/progress.js';
import { timeOption } from '../../../platform/cli/time-option.js';
import { SECOND } from '../../../platform/duration.js';
import { openGitHub } from '../../../platform/github/client.js';
import { openDatabase } from '../../../platform/postgres/database.js';
import { openPublisher } from '../../../platform/rabbitmq/publisher.js';
import { requireVariables } from '../../../platform/settings/variables.js';
import { withCommas } from '../../../platform/text/counted.js';
import { shutdownSignal, type LoadContext } from '../../../runtime/command-context.js';

export function auditCommand(load: LoadContext) {
  return new Command('audit')
    .description("compare GitHub's delivery log with ours; exits 1 on a gap")
    .addOption(timeOption('--since <time>'))
    .option('--recover', 'close the gap, and wait until it is closed')
    .option(
      '--wait <duration>',
      'give up recovering once nothing has arrived for this long (default: 1m)',
    )
    .option(
      '--include-earlier',
      'take deliveries from before Hookwarden was installed for gaps too',
    )
    .addOption(jsonOption())
    .action(async (flags: AuditOptions & JsonFlag) => {
      const { config, log } = load();
      const env = requireVariables(config.env, 'DATABASE_URL', 'AMQP_URL');
      const { audit } = await import('./audit.js');
      const progress = openProgress();
      const signal = shutdownSignal();
      const auditor = {
        config,
        log,
        signal,
        db: openDatabase(env.DATABASE_URL, log),
        publisher: openPublisher(env.AMQP_URL),
        github: openGitHub(env, config.settings.github),
        onProgress: progress.show,
      };
      const result = await audit(auditor, flags)
        .finally(progress.clear)
        .catch((error: unknown) => {
          if (!signal.aborted) throw error;
          const rest = flags.recover
            ? ' The hooks worker recovers the gaps that it had recorded.'
            : '';
          throw new Error(`The audit was interrupted.${rest}`);
        });
      report(flags, result, () => describeAudit(result, flags));
      if (result.status !== 'complete') process.exitCode = 1;
    });
}

function describeAudit(result: AuditReport, { since: asked, recover }: AuditOptions): string[] {
  const { summary, gaps, earlier, recovered, since, sources, problems } = result;
  const rows = gaps.map((gap) => [
    gap.id,
    eventName(gap),
    gap.source,
    gap.statusCode,
    relativeTime(gap.deliveredAt),
    `${gap.expiresAt.toISOString()} (${String(relativeTime(gap.expiresAt))})`,
  ]);
  // `3d` is read a moment before the start of a log of 3 days is.
  const wasCut = asked !== undefined && since.getTime() - asked.getTime() > 60 * SECOND;
  const notes = [
    ...problems,
    ...gaps.flatMap(({ id, reason }) => (reason === null ? [] : `${id}: ${reason}`)),
    `Compared the log of ${sources.join(', ')} since ${since.toISOString()}${wasCut ? ', which is as far back as GitHub keeps it' : ''}.`,
    recovered > 0 && `Recovered ${withCommas(recovered)}.`,
    earlier > 0 &&
      `Not counted: ${withCommas(earlier)} from before Hookwarden was listening. --include-earlier counts them, and \`hookwarden backfill\` loads the present state instead.`,
    gaps.length > 0 &&
      (recover
        ? 'The hooks worker goes on trying those that are not lost.'
        : 'Add --recover to close the gap.'),
  ];
  return [
    summary,
    ...(rows.length > 0
      ? ['', ...table(['GUID', 'EVENT', 'LOG', 'ANSWER', 'SENT', 'EXPIRES'], rows), '']
      : []),
    ...notes.filter((note) => note !== false),
  ];
}
