import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command, Option } from 'commander';
import {
  JOB_STATES,
  MAX_PAYLOAD_KIB,
  newJob,
  projectName,
  type ProjectJobFilter,
} from '../../../contracts/projects.js';
import { pageLines, withPaging } from '../../../platform/cli/list.js';
import {
  jsonOption,
  relativeTime,
  report,
  table,
  type JsonFlag,
} from '../../../platform/cli/output.js';
import { UsageError } from '../../../platform/errors.js';
import type { PageRequest } from '../../../platform/paging.js';
import type { LoadContext } from '../../../runtime/command-context.js';
import { noSuchJob, noSuchProject, notRetriable } from '../rules/project.js';
import { enqueueJob, findJob, projectJobList, retryJob } from '../store/jobs.js';
import { addProject, removeProject, setPaused } from '../store/registry.js';
import { ofProject } from '../store/runs.js';
import { describeProblems, NO_PROJECTS, openRegistry } from './project-context.js';

export function projectCommand(load: LoadContext) {
  const command = new Command('project').description(
    'register the projects whose commands run, and queue their jobs',
  );

  command
    .command('add <name> <dir>')
    .description('register a folder on this host')
    .addOption(jsonOption())
    .action((name: string, dir: string, flags: JsonFlag) => add(load, name, dir, flags));

  command
    .command('list')
    .description('list the projects')
    .addOption(jsonOption())
    .action(async (flags: JsonFlag) => {
      const registry = await openRegistry(load);
      const items = (await registry.namedOrAll()).map((project) => registry.describe(project));
      const header = ['NAME', 'STATE', 'HOST', 'TASKS', 'SKIPPED TICKS', 'FOLDER'];
      const rows = items.map(({ name, state, host, tasks, skippedTicks, directory }) => [
        name,
        state,
        host,
        tasks.length,
        skippedTicks,
        directory,
      ]);
      report(flags, { items, nextCursor: null }, () =>
        items.length === 0 ? [NO_PROJECTS] : [...table(header, rows), ...describeProblems(items)],
      );
    });

  command
    .command('remove <name>')
    .description('forget a project, with its runs and jobs; its folder is left alone')
    .addOption(jsonOption())
    .action(async (name: string, flags: JsonFlag) => {
      const { db, named } = await openRegistry(load);
      await removeProject(db, (await named(name)).id);
      report(flags, { name, removed: true }, () => [`Removed ${name}.`]);
    });

  for (const [action, description, done] of [
    ['pause', 'start no more of its commands; one that is running finishes', 'Paused'],
    ['resume', 'end a pause', 'Resumed'],
  ] as const) {
    command
      .command(`${action} <name>`)
      .description(description)
      .addOption(jsonOption())
      .action(async (name: string, flags: JsonFlag) => {
        const registry = await openRegistry(load);
        const project = await setPaused(registry.db, name, action === 'pause');
        if (!project) throw new UsageError(noSuchProject(name));
        report(flags, registry.describe(project), () => [`${done} ${name}.`]);
      });
  }
  return command.addCommand(projectJobCommand(load));
}

async function add(load: LoadContext, name: string, dir: string, flags: JsonFlag) {
  const [issue] = projectName.safeParse(name).error?.issues ?? [];
  if (issue) throw new UsageError(`A project's name ${issue.message}.`);
  // Links are kept, so that a `current` link may move on to the next release.
  const directory = resolve(dir);
  if (!isFolder(directory)) {
    throw new UsageError(`${directory} is not a folder. Give the project's folder on this host.`);
  }
  const registry = await openRegistry(load);
  const project = await addProject(registry.db, { name, directory, host: registry.host });
  if (!project) {
    const taken = await registry.named(name);
    throw new UsageError(
      `The project ${name} already exists, for ${taken.directory} on ${taken.host}. Choose another name, or remove it first.`,
    );
  }
  const item = registry.describe(project);
  const hasNoFile = item.file === null && item.problem === null;
  report(flags, item, () => [
    `Added ${name}, for ${directory} on ${item.host}.`,
    ...(hasNoFile ? ['It has no schedule file. `hookwarden schedule init` writes one.'] : []),
    ...describeProblems([item]),
  ]);
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

const TYPED_AS: Record<string, string> = { id: '--id', payloadJson: '--payload' };

function projectJobCommand(load: LoadContext) {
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
