import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import {
  RUN_OUTCOMES,
  type ProjectItem,
  type ProjectJobItem,
  type ProjectRunItem,
} from '../../contracts/projects.js';
import type { AdminParts } from '../../core/feature.js';
import { describeDuration, MINUTE } from '../../platform/duration.js';
import { word } from '../../platform/http/parameters.js';
import { listInput, pagedTable, table, type Columns } from '../../platform/pages/blocks.js';
import { button, filters } from '../../platform/pages/forms.js';
import { html, type Content } from '../../platform/pages/html.js';
import type { Visit } from '../../platform/pages/layout.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import {
  aside,
  badge,
  dueTime,
  exactTime,
  link,
  prose,
  relativeTime,
  withCode,
} from '../../platform/pages/values.js';
import { counted } from '../../platform/text/counted.js';
import { byProject, projectNamed } from './routes.js';
import { describeProject, noExecutor } from './rules/project.js';
import { projectJobList } from './store/jobs.js';
import { pageProjects, setPaused } from './store/registry.js';
import { ofProject, projectRunList } from './store/runs.js';

function pauseButton({ name, paused }: ProjectItem, visit: Visit): Content {
  const label = paused ? 'Resume' : 'Pause';
  return button(visit, {
    label,
    subject: name,
    action: path('schedules', name, label.toLowerCase()),
  });
}

const failingOf = ({ tasks }: ProjectItem) => tasks.filter(({ failure }) => failure !== null);

const stateBadge = (project: ProjectItem) =>
  badge(project.state === 'active' && failingOf(project).length > 0 ? 'failed' : project.state);

function tasksOf(project: ProjectItem): Content {
  const failing = failingOf(project);
  const address = withQuery(path('schedules', project.name), {
    task: failing.length === 1 ? failing[0]?.task : null,
  });
  return [
    counted(project.tasks.length, 'task'),
    failing.length > 0 && [' ', link(address, badge('failed', `${failing.length} failed`))],
  ];
}

function nextRunOf({ tasks }: ProjectItem): Date | null {
  return tasks.flatMap(({ nextRunAt }) => nextRunAt ?? []).sort((a, b) => +a - +b)[0] ?? null;
}

export function schedulesPage(site: Site, { db }: AdminParts): void {
  site.page('/schedules', listInput({}), async (query, visit) => {
    const page = await pageProjects(db, query);
    return {
      title: 'Schedules',
      lead: 'Projects whose commands run on a schedule. Open one for its tasks and their output.',
      body: pagedTable(
        visit,
        { ...page, items: page.items.map((project) => describeProject(project, new Date())) },
        {
          Project: ({ name, host, directory }) => [
            link(path('schedules', name), name),
            aside(`${host}:${directory}`),
          ],
          State: (project) => [stateBadge(project), aside(project.problem)],
          Tasks: tasksOf,
          'Next due': (project) => !project.paused && dueTime(nextRunOf(project)),
          Actions: (project) => html`<div class="tools">${pauseButton(project, visit)}</div>`,
        },
        html`No project yet. Add a folder with <code>hookwarden project add</code>.`,
      ),
    };
  });
}

const input = listInput({ ...byProject.shape, ...projectRunList.filters.shape, jobsCursor: word });
const pauseInput = byProject.extend({ action: z.enum(['pause', 'resume']) });

/** A failure's cause is usually at the end, so that much shows without being unfolded. */
const END_LINES = 6;
const END_CHARS = 600;

function outputOf({ output, outputTruncated, outcome }: ProjectRunItem): Content {
  if (output === '') return aside(outcome === 'running' ? 'Shown when it ends' : 'No output');
  const text = stripVTControlCharacters(output).trimEnd();
  const end =
    outcome === 'succeeded' ? '' : text.split('\n').slice(-END_LINES).join('\n').slice(-END_CHARS);
  return [
    end && html`<pre class="text">${end}</pre>`,
    (end !== text || outputTruncated) &&
      html`<details class="text">
        <summary>
          ${outputTruncated ? 'All that was kept, which is the end' : 'All the output'}
        </summary>
        <pre>${text}</pre>
      </details>`,
  ];
}

const JOB_COLUMNS: Columns<ProjectJobItem> = {
  Job: ({ id, type }) => [type, aside(id)],
  Attempts: ({ attempts, lastError }) => [attempts, aside(lastError)],
  Queued: ({ createdAt }) => relativeTime(createdAt),
  Due: ({ dueAt }) =>
    +dueAt <= Date.now() && +dueAt > Date.now() - MINUTE ? 'at the next tick' : dueTime(dueAt),
};

const RUN_COLUMNS: Columns<ProjectRunItem> = {
  'Task or job': ({ task, jobId, detail }) => [task ?? `job ${jobId ?? ''}`, aside(detail)],
  Outcome: ({ outcome }) => badge(outcome),
  Started: ({ startedAt }) => relativeTime(startedAt),
  Took: ({ durationMs }) => durationMs !== null && describeDuration(durationMs),
  Output: outputOf,
};

export function projectPage(site: Site, { db, log }: AdminParts): void {
  site.page('/schedules/:name', input, async ({ name, jobsCursor, ...filter }, visit) => {
    const stored = await projectNamed(db, name);
    const project = describeProject(stored, new Date());
    const { state, host, directory, problem, tasks } = project;
    const queued = await projectJobList.page(
      db,
      { state: 'queued', limit: filter.limit, cursor: jobsCursor },
      ofProject(stored.id),
    );
    const trouble = state === 'no-executor' ? noExecutor(host) : problem;
    return {
      title: name,
      section: 'Schedules',
      lead: [stateBadge(project), ` ${host}:${directory}`],
      tools: pauseButton(project, visit),
      body: [
        trouble && html`<p class="notice bad">${withCode(trouble)}</p>`,
        table(
          tasks,
          {
            Task: ({ task }) => link(withQuery(path('schedules', name), { task }), task),
            Rule: ({ rule, nextTimes }) => [
              prose(rule),
              !project.paused && nextTimes.map((time) => aside(exactTime(time))),
            ],
            'Last run': (task) => [
              badge(task.lastOutcome),
              ' ',
              relativeTime(task.lastStartedAt),
              aside(
                task.lastOutcome === 'running' &&
                  task.failure !== null &&
                  `The run before ${task.failure}`,
              ),
            ],
            'Next due': ({ nextRunAt }) => (project.paused ? 'paused' : dueTime(nextRunAt)),
          },
          "No task yet. They are read from the project's schedule file at each tick.",
        ),
        queued.items.length > 0 && [
          html`<h2>Queued jobs</h2>`,
          pagedTable(
            visit,
            queued,
            { ...JOB_COLUMNS, ...(project.paused && { Due: () => 'paused' }) },
            null,
            'jobsCursor',
          ),
        ],
        html`<h2>Runs</h2>`,
        filters(visit, { task: ['Task', 'its name'], outcome: ['Outcome', RUN_OUTCOMES] }),
        pagedTable(
          visit,
          await projectRunList.page(db, filter, ofProject(stored.id)),
          RUN_COLUMNS,
          'No run yet. One appears, with its output, when a task is due.',
        ),
      ],
    };
  });

  site.action('/schedules/:name/:action', pauseInput, async ({ name, action }) => {
    await projectNamed(db, name);
    await setPaused(db, name, action === 'pause');
    log.info({ project: name, action }, 'a project is paused or resumed from the dashboard');
    return action === 'pause'
      ? `${name} is paused: no more of its commands start.`
      : `${name} is no longer paused.`;
  });
}
