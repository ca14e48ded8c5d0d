import { path, withQuery } from '../../platform/pages/paths.js';
import { REREAD_TASK } from '../apply/reread.js';
import type { Feature } from '../feature.js';
import type { Expiring } from '../retention.js';
import { pullRequestsRoutes } from '../state/pull-request-routes.js';
import { OF_HEAD } from '../state/tables/checks.js';
import { deliveriesCommand } from './command.js';
import { deliveriesHealth } from './health.js';
import { readDeliveries, readLag } from './metrics.js';
import { deliveryPage } from './pages/detail.js';
import { deliveriesPage } from './pages/list.js';
import { replayRoutes } from './replay-routes.js';
import { deliveriesRoutes } from './routes.js';
import { deliverySettings } from './settings.js';
import { countInState } from './store/figures.js';
import { whyDelivery } from './why.js';

const unlessOpen = (table: string, condition: string): Expiring => ({
  table: `${table} c`,
  where: `updated_at < $1 AND NOT EXISTS (SELECT FROM github_pull_requests p WHERE p.state = 'open' AND ${condition})`,
  keptMs: ({ retention }) => retention,
});

/** Each delivery once, as its raw bytes, and the state tables that the deliveries are applied to. */
export const deliveriesFeature: Feature = {
  settings: deliverySettings,
  routes: [deliveriesRoutes, replayRoutes, pullRequestsRoutes],
  pages: [deliveriesPage, deliveryPage],
  menu: { Deliveries: 'deliveries' },
  tiles: ['Pending', 'Held', 'Dead'].map((title) => {
    const state = title.toLowerCase();
    return {
      label: `${title} deliveries`,
      href: withQuery(path('deliveries'), { state }),
      count: (sql) => countInState(sql, state),
    };
  }),
  health: deliveriesHealth,
  commands: [deliveriesCommand],
  metrics: {
    lag: ({ db }) => readLag(db),
    deliveries: ({ db, config }) => readDeliveries(db, config.settings.health.maxPendingAge),
  },
  why: whyDelivery,
  backgroundTasks: [REREAD_TASK],
  expiring: {
    checkRuns: unlessOpen('github_check_runs', OF_HEAD),
    commitStatuses: unlessOpen('github_commit_statuses', OF_HEAD),
    runAttempts: unlessOpen('github_workflow_run_attempts', OF_HEAD),
    jobChecks: unlessOpen('github_job_checks', OF_HEAD),
    permissions: {
      table: 'github_permissions',
      where: 'asked_at < $1',
      keptMs: ({ retention }) => retention,
    },
    reviews: unlessOpen('github_reviews', 'p.id = c.pull_request_id'),
    deliveries: {
      table: 'github_deliveries',
      where: `received_at < $1 AND state IN ('applied', 'dead') AND NOT EXISTS (
        SELECT FROM forwards f WHERE f.delivery_id = github_deliveries.id
          AND (f.state = 'pending' OR (f.state = 'set_aside' AND f.finished_at >= $1)))`,
      keptMs: ({ retention }) => retention,
    },
  },
};
