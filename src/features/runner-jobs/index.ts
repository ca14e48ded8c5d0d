import { neededBy } from '../../core/doctor/rules/needs.js';
import { firstPlanned, type Feature } from '../../core/feature.js';
import { jobsCommand } from './command.js';
import { jobPage, jobsPage, searchJobs } from './pages.js';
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
  search: [searchJobs],
  needs(config) {
    const by = firstPlanned(config, 'stale-queued-jobs', 'stale-claims', 'orphaned-runners');
    return {
      permissions: neededBy(by, { actions: 'read' }),
      events: by ? [{ name: 'workflow_job', by }] : [],
    };
  },
  expiring: {
    finishedJobs: {
      table: 'runner_jobs',
      where: `status = 'completed' AND updated_at < $1`,
      keptMs: ({ finishedRetention }) => finishedRetention,
    },
  },
};
