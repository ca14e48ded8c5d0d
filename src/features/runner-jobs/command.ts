import { Command, Option } from 'commander';
import { JOB_STATUSES, type JobDetail, type JobItem } from '../../contracts/jobs.js';
import { listCommand } from '../../platform/cli/list.js';
import {
  jsonOption,
  relativeTime,
  report,
  table,
  type JsonFlag,
} from '../../platform/cli/output.js';
import { connect } from '../../sdk/client.js';

const jobs = async () => (await connect()).jobs;
const statusOf = ({ status, conclusion }: JobItem) =>
  conclusion === null ? status : `${status} (${conclusion})`;

export function jobsCommand() {
  const command = new Command('jobs').description(
    'list, show, claim, start and release runner jobs',
  );
  const list = listCommand(async (flags) => (await jobs()).list(flags), {
    ID: (job) => job.id,
    REPOSITORY: (job) => job.repository,
    NAME: (job) => job.name,
    STATUS: statusOf,
    LABELS: (job) => job.labels.join(),
    ENQUEUED: (job) => relativeTime(job.enqueuedAt),
  })
    .addOption(new Option('--status <status>').choices(JOB_STATUSES))
    .option('--conclusion <conclusion>', 'such as stale')
    .option('--label <label>')
    .option('--run-id <id>');
  command.addCommand(list, { isDefault: true });

  command
    .command('show <id>')
    .description("a job's history, GitHub's last answer, and what happens next")
    .addOption(jsonOption())
    .action(async (id: string, flags: JsonFlag) => {
      const job = await (await jobs()).get(id);
      report(flags, job, () => describeJob(job));
    });

  command
    .command('claim')
    .description('claim the oldest queued job that a runner can take; exits 1 if there is none')
    .requiredOption('--runner <name>')
    .requiredOption('--labels <labels>', "the runner's labels, with commas between them")
    .option('--repository <owner/name>', 'only a job of this repository')
    .option('--owner <name>', "only a job of this organization's or user's repositories")
    .addOption(jsonOption())
    .action(
      async (
        flags: JsonFlag & { runner: string; labels: string; repository?: string; owner?: string },
      ) => {
        const { runner: runnerName, repository, owner } = flags;
        const labels = flags.labels
          .split(',')
          .map((label) => label.trim())
          .filter(Boolean);
        const job = await (await jobs()).claim({ runnerName, labels, repository, owner });
        report(flags, job, () => [
          job
            ? `Claimed job ${job.id} with the token ${job.claimToken}`
            : 'No job is queued for these labels.',
        ]);
        if (!job) process.exitCode = 1;
      },
    );

  for (const [action, description] of [
    ['start', "report that a claimed job's runner has started"],
    ['release', 'give a claimed job back'],
  ] as const) {
    command
      .command(`${action} <id>`)
      .description(description)
      .requiredOption('--token <token>', 'the claim token')
      .addOption(jsonOption())
      .action(async (id: string, flags: JsonFlag & { token: string }) => {
        const job = await (await jobs())[action](id, flags.token);
        report(flags, job, () => [`Job ${job.id} is ${job.status}.`]);
      });
  }
  return command;
}

function describeJob(job: JobDetail): string[] {
  const { lastAnswer, nextAction, claimedBy } = job;
  return [
    `Job ${job.id}, ${job.name ?? 'unnamed'} in ${job.repository ?? 'an unknown repository'}: ${statusOf(job)}`,
    ...(claimedBy === null ? [] : [`Claimed by ${claimedBy}.`]),
    lastAnswer
      ? `Last look-up, ${relativeTime(lastAnswer.at)}: ${lastAnswer.text}.`
      : 'GitHub has not been asked about it.',
    nextAction
      ? `Next, due ${relativeTime(nextAction.at)}: ${nextAction.worker} ${nextAction.what}.`
      : 'Nothing more will happen to it.',
    '',
    ...table(
      ['TIME', 'STATUS', 'CAUSE', 'DETAIL'],
      job.history.map(({ at, to, conclusion, cause, detail }) => [
        at.toISOString(),
        statusOf({ ...job, status: to, conclusion }),
        cause,
        detail,
      ]),
    ),
  ];
}
