import type { Feature } from '../../core/feature.js';
import { jobsCommand } from './command.js';
import { jobPage, jobsPage } from './pages.js';
import { jobClaimsRoutes, jobsRoutes } from './routes.js';
import { jobSettings } from './settings.js';
import { whyJob } from './why.js';

/** Hands queued jobs to a runner pool, and repairs the jobs whose events never came. */
export const runnerJobsFeature: Feature = {
  settings: { jobs: jobSettings },
  routes: [jobsRoutes, jobClaimsRoutes],
  pages: [jobsPage, jobPage],
  menu: { Jobs: 'jobs' },
  commands: [jobsCommand],
  why: whyJob,
  expiring: {
    finishedJobs: {
      table: 'runner_jobs',
      where: `status = 'completed' AND updated_at < $1`,
      keptMs: ({ finishedRetention }) => finishedRetention,
    },
  },
};
