import { neededBy } from '../../core/doctor/rules/needs.js';
import { firstPlanned, type Feature } from '../../core/feature.js';
import { runsPage, searchRuns } from './page.js';
import { workflowRunsRoutes } from './routes.js';
import { whyRun } from './why.js';

/** Lists workflow runs, corrects those whose last event never came, and may re-run cancelled ones. */
export const workflowRunsFeature: Feature = {
  routes: [workflowRunsRoutes],
  pages: [runsPage],
  menu: { Runs: 'runs' },
  why: whyRun,
  search: [searchRuns],
  needs(config) {
    const by = firstPlanned(config, 'maintenance');
    return {
      permissions:
        by && config.settings.workers.maintenance.rerunCancelled
          ? neededBy('rerunCancelled', { actions: 'write', contents: 'read' })
          : neededBy(by, { actions: 'read' }),
      events: by ? [{ name: 'workflow_run', by }] : [],
    };
  },
  expiring: {
    // A delivery can come as late as GitHub's log reaches, and be replayed for as long as it is kept.
    deletedRuns: {
      table: 'github_deleted_runs',
      where: 'deleted_at < $1',
      keptMs: ({ retention }) => 2 * retention,
    },
    reruns: {
      table: 'github_run_reruns',
      where: 'requested_at < $1',
      keptMs: ({ finishedRetention }) => finishedRetention,
    },
    finishedRuns: {
      table: 'github_workflow_runs',
      where: `status = 'completed' AND updated_at < $1`,
      keptMs: ({ finishedRetention }) => finishedRetention,
    },
  },
};
