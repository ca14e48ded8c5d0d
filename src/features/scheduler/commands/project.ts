import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command } from 'commander';
import { jsonOption, report, table, type JsonFlag } from '../../../platform/cli/output.js';
import { UsageError } from '../../../platform/errors.js';
import type { LoadContext } from '../../../runtime/command-context.js';
import { projectName } from '../rules/items.js';
import { noSuchProject } from '../rules/project.js';
import { addProject, removeProject, setPaused } from '../store/registry.js';
import { NO_PROJECTS, openRegistry, describeProblems } from './project-context.js';
import { projectJobCommand } from './project-job.js';

export function projectCommand(load: LoadContext): Command {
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

async function add(load: LoadContext, name: string, dir: string, flags: JsonFlag): Promise<void> {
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
