import type { Feature } from '../../core/feature.js';
import { path, withQuery } from '../../platform/pages/paths.js';
import type { LoadContext } from '../../runtime/command-context.js';
import { projectCommand } from './commands/project.js';
import { scheduleCommand } from './commands/schedule.js';
import { LEASE_TASK } from './executor/lease-task.js';
import { projectPage, schedulesPage } from './pages.js';
import { projectJobsRoutes, projectsRoutes } from './routes.js';

/** Runs the scheduled tasks and the queued jobs of the user's projects. */
export const schedulerFeature: Feature = {
  routes: [projectsRoutes, projectJobsRoutes],
  pages: [schedulesPage, projectPage],
  menu: { Schedules: 'schedules' },
  alertPages: {
    executor: () => path('schedules'),
    project: (name = '', kind, task) =>
      withQuery(path('schedules', name), { task: kind === 'task' ? task : null }),
  },
  backgroundTasks: [LEASE_TASK],
  commands: [projectCommand, scheduleCommand].map(
    (create) => (load: LoadContext) => create(load).helpGroup("Run projects' commands:"),
  ),
};
