import { resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { DateTime } from 'luxon';
import {
  RUN_OUTCOMES,
  type ProjectItem,
  type ProjectRunFilter,
} from '../../../contracts/projects.js';
import { pageLines, withPaging } from '../../../platform/cli/list.js';
import { describeNewFiles, writeNewFiles } from '../../../platform/cli/new-files.js';
import {
  jsonOption,
  relativeTime,
  report,
  table,
  type JsonFlag,
} from '../../../platform/cli/output.js';
import { parseIsoTime } from '../../../platform/cli/time-option.js';
import { DAY } from '../../../platform/duration.js';
import { UsageError } from '../../../platform/errors.js';
import type { PageRequest } from '../../../platform/paging.js';
import { inheritedEnvironment } from '../../../platform/settings/environment.js';
import type { LoadContext } from '../../../runtime/command-context.js';
import { MAX_PREVIEW_RUNS, nextTimes, previewRuns } from '../rules/due.js';
import { describeRule } from '../rules/task.js';
import { loadSchedule } from '../schedule-file/load.js';
import { SCHEDULE_TEMPLATES } from '../schedule-file/templates.js';
import { ofProject, projectRunList } from '../store/runs.js';
import { describeProblems, NO_PROJECTS, openRegistry } from './project-context.js';
import { scheduleImportCommand } from './schedule-import.js';
import { describeRun, scheduleRunCommand } from './schedule-run.js';

type LogFlags = JsonFlag & ProjectRunFilter & PageRequest;

export function scheduleCommand(load: LoadContext) {
  const command = new Command('schedule')
    .description("write, preview, run and look into projects' schedules")
    .addCommand(scheduleInitCommand())
    .addCommand(scheduleImportCommand())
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

export function scheduleInitCommand() {
  return new Command('init')
    .description("write a project's schedule files, and overwrite nothing")
    .argument('[dir]', "the project's folder", '.')
    .addOption(jsonOption())
    .action((directory: string, flags: JsonFlag) => {
      const files = writeNewFiles(resolve(directory), SCHEDULE_TEMPLATES);
      report(flags, files, () => [
        ...describeNewFiles(files),
        "In stage and prod, that environment's file replaces schedule.yaml.",
      ]);
    });
}

export function schedulePreviewCommand() {
  return new Command('preview')
    .description(`list the runs in a span, ${MAX_PREVIEW_RUNS} at most; needs no service`)
    .argument('[dir]', "the project's folder", '.')
    .option('--from <time>', 'when every task last started (default: now)', parseTime)
    .option('--to <time>', 'the end, which is included (default: a day later)', parseTime)
    .addOption(jsonOption())
    .addHelpText(
      'after',
      '\nTimes are ISO 8601, such as 2026-03-08T02:30, and UTC if they have no zone.',
    )
    .action((directory: string, flags: JsonFlag & { from?: Date; to?: Date }) => {
      const { from = new Date(), to = new Date(+from + DAY) } = flags;
      if (to < from) {
        throw new UsageError(`--to is before --from (${from.toISOString()}). Give a later time.`);
      }
      const { file, tasks } = loadSchedule(directory, inheritedEnvironment());
      const runs = previewRuns(tasks, from, to);
      const items = runs.map(({ task, at }) => ({ task: task.id, at: at.toISOString() }));
      report(flags, { file, items }, () => {
        if (file === null)
          return ['No schedule file, so no tasks. Run `hookwarden schedule init`.'];
        const later = tasks
          .filter((task) => !runs.some((run) => run.task === task))
          .map((task) => {
            const times = nextTimes(task, to).map((at) => showTime(at, task.timezone));
            return `${task.id} next runs at ${times.join(', ')} (${task.timezone}).`;
          });
        if (runs.length === 0) return [`${file} has no run in this span.`, ...later];
        const rows = runs.map(({ task, at }) => [
          showTime(at, 'UTC'),
          showTime(at, task.timezone),
          task.id,
          describeRule(task),
        ]);
        return [file, ...table(['UTC', "TASK'S ZONE", 'TASK', 'RULE'], rows), ...later];
      });
    });
}

function showTime(at: Date, zone: string) {
  return DateTime.fromJSDate(at, { zone }).toFormat('yyyy-MM-dd HH:mm');
}

function parseTime(text: string): Date {
  const time = parseIsoTime(text);
  if (time) return time;
  throw new InvalidArgumentError(
    'Give a time such as 2026-03-08, 2026-03-08T02:30 (UTC) or 2026-03-08T02:30-05:00.',
  );
}
