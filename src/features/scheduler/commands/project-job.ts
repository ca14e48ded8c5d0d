import { Command, Option } from 'commander';
import { pageLines, withPaging } from '../../../platform/cli/list.js';
import {
  jsonOption,
  relativeTime,
  report,
  table,
  type JsonFlag,
} from '../../../platform/cli/output.js';
import { UsageError } from '../../../platform/errors.js';
import type { PageRequest } from '../../../platform/postgres/page.js';
import type { LoadContext } from '../../../runtime/command-context.js';
import { JOB_STATES, MAX_PAYLOAD_KIB, newJob } from '../rules/items.js';
import { noSuchJob, notRetriable } from '../rules/project.js';
import {
  enqueueJob,
  findJob,
  projectJobList,
  retryJob,
  type ProjectJobFilter,
} from '../store/jobs.js';
import { ofProject } from '../store/runs.js';
import { openRegistry } from './project-context.js';

const TYPED_AS: Record<string, string> = { id: '--id', payloadJson: '--payload' };

export function projectJobCommand(load: LoadContext): Command {
  const command = new Command('job').description("queue, list and retry a project's jobs");

  command
    .command('add <project> <type>')
    .description('queue a job for the next tick')
    .option('--payload <json>', `the handler's standard input, at most ${MAX_PAYLOAD_KIB} KiB`)
    .option('--id <id>', 'if the project has a job with this id, add none')
    .addOption(jsonOption())
    .action(
      async (name: string, type: string, flags: JsonFlag & { id?: string; payload?: string }) => {
        const parsed = newJob.safeParse({ type, id: flags.id, payloadJson: flags.payload });
        if (!parsed.success) {
          const lines = parsed.error.issues.map(
            ({ path, message }) => `${TYPED_AS[String(path[0])] ?? 'The type'} ${message}.`,
          );
          throw new UsageError(lines.join('\n'));
        }
        const { db, named } = await openRegistry(load);
        const { job, added } = await enqueueJob(db, (await named(name)).id, parsed.data);
        report(flags, job, () => [
          added ? `Queued job ${job.id}.` : `Job ${job.id} was added before, and is ${job.state}.`,
        ]);
      },
    );

  withPaging(command.command('list [project]'), 50)
    .description('list jobs, newest first')
    .addOption(new Option('--state <state>').choices(JOB_STATES))
    .option('--type <type>')
    .action(async (name: string | undefined, flags: JsonFlag & ProjectJobFilter & PageRequest) => {
      const { db, idOrAll } = await openRegistry(load);
      const page = await projectJobList.page(db, flags, ofProject(await idOrAll(name)));
      const header = ['PROJECT', 'ID', 'TYPE', 'STATE', 'ATTEMPTS', 'DUE', 'LAST ERROR'];
      const rows = page.items.map((job) => [
        job.project,
        job.id,
        job.type,
        job.state,
        job.attempts,
        job.state === 'queued' ? relativeTime(job.dueAt) : null,
        job.lastError,
      ]);
      report(flags, page, () => pageLines(page, table(header, rows)));
    });

  command
    .command('retry <project> <id>')
    .description('queue a failed job again, with all its attempts')
    .addOption(jsonOption())
    .action(async (name: string, id: string, flags: JsonFlag) => {
      const { db, named } = await openRegistry(load);
      const project = await named(name);
      const queued = await retryJob(db, project.id, id);
      if (!queued) {
        const job = await findJob(db, project.id, id);
        throw job ? new Error(notRetriable(id, job.state)) : new UsageError(noSuchJob(name, id));
      }
      report(flags, queued, () => [`Queued job ${id} again.`]);
    });
  return command;
}
