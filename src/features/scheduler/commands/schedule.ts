import { Command, Option } from 'commander';
import { pageLines, withPaging } from '../../../platform/cli/list.js';
import {
  jsonOption,
  relativeTime,
  report,
  table,
  type JsonFlag,
} from '../../../platform/cli/output.js';
import type { PageRequest } from '../../../platform/postgres/page.js';
import type { LoadContext } from '../../../runtime/command-context.js';
import { RUN_OUTCOMES, type ProjectItem } from '../rules/items.js';
import { ofProject, projectRunList, type ProjectRunFilter } from '../store/runs.js';
import { NO_PROJECTS, openRegistry, describeProblems } from './project-context.js';
import { scheduleInitCommand, schedulePreviewCommand } from './schedule-files.js';
import { describeRun, scheduleRunCommand } from './schedule-run.js';

type LogFlags = JsonFlag & ProjectRunFilter & PageRequest;

export function scheduleCommand(load: LoadContext): Command {
  const command = new Command('schedule')
    .description("write, preview, run and look into projects' schedules")
    .addCommand(scheduleInitCommand())
    .addCommand(schedulePreviewCommand())
    .addCommand(scheduleRunCommand(load));

  command
    .command('list [project]')
    .description("show each task's last run, exit code and next run")
    .addOption(jsonOption())
    .action(async (name: string | undefined, flags: JsonFlag) => {
      const registry = await openRegistry(load);
      const projects = (await registry.namedOrAll(name)).map((one) => registry.describe(one));
      const items = projects.flatMap(({ name: project, state, tasks }) =>
        tasks.map((task) => ({ project, state, ...task })),
      );
      const header = [
        'PROJECT',
        'STATE',
        'TASK',
        'RULE',
        'LAST RUN',
        'OUTCOME',
        'EXIT',
        'NEXT RUN',
      ];
      // A project with no tasks, such as a broken one, shows only under `projects`.
      const value = {
        items,
        nextCursor: null,
        projects: projects.map((project) => ({ ...project, tasks: undefined })),
      };
      report(flags, value, () =>
        projects.length === 0
          ? [NO_PROJECTS]
          : [...table(header, projects.flatMap(rowsOf)), ...describeProblems(projects)],
      );
    });

  withPaging(command.command('logs [project] [task]'), 10)
    .description('show the latest runs with their output, newest first')
    .option('--job-id <id>', "only this job's attempts")
    .addOption(new Option('--outcome <outcome>').choices(RUN_OUTCOMES))
    .action(async (name: string | undefined, task: string | undefined, flags: LogFlags) => {
      const { db, idOrAll } = await openRegistry(load);
      const scope = ofProject(await idOrAll(name));
      const page = await projectRunList.page(db, { ...flags, task }, scope);
      report(flags, page, () => pageLines(page, page.items.flatMap(describeRun)));
    });
  return command;
}

function rowsOf({ name, state, tasks }: ProjectItem): (string | number | null)[][] {
  if (tasks.length === 0) return [[name, state, null, null, null, null, null, null]];
  return tasks.map(({ task, rule, lastStartedAt, lastOutcome, exitCode, nextRunAt }) => [
    name,
    state,
    task,
    rule,
    relativeTime(lastStartedAt),
    lastOutcome,
    exitCode,
    nextRunAt && +nextRunAt <= Date.now() ? 'due now' : relativeTime(nextRunAt),
  ]);
}
