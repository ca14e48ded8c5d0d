import type { AdminParts } from '../../../core/feature.js';
import { listInput, pagedTable } from '../../../platform/pages/blocks.js';
import { button } from '../../../platform/pages/forms.js';
import { html, type Content } from '../../../platform/pages/html.js';
import type { Visit } from '../../../platform/pages/layout.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import { aside, badge, link, relativeTime, toneOf } from '../../../platform/pages/values.js';
import { counted } from '../../../platform/text/counted.js';
import type { ProjectItem } from '../rules/items.js';
import { describeProject } from '../rules/project.js';
import { pageProjects } from '../store/registry.js';

export function pauseButton({ name, paused }: ProjectItem, visit: Visit): Content {
  const label = paused ? 'Resume' : 'Pause';
  return button(visit, {
    label,
    subject: name,
    action: path('schedules', name, label.toLowerCase()),
  });
}

function tasksOf({ tasks }: ProjectItem): Content {
  const failing = tasks.filter(({ lastOutcome }) => toneOf(lastOutcome ?? '') === 'bad').length;
  return [
    counted(tasks.length, 'task'),
    failing > 0 && [' ', badge('failed', `${failing} failed`)],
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
          State: ({ state, problem }) => [badge(state), aside(problem)],
          Tasks: tasksOf,
          'Next due': (project) => relativeTime(nextRunOf(project)),
          Actions: (project) => html`<div class="tools">${pauseButton(project, visit)}</div>`,
        },
        html`No project yet. Add a folder with <code>hookwarden project add</code>.`,
      ),
    };
  });
}
