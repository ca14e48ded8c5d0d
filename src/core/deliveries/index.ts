import { path, withQuery } from '../../platform/pages/paths.js';
import { MIGRATIONS_TASK } from '../background-migrations/run.js';
import type { Feature } from '../feature.js';
import { deliveriesCommand } from './command.js';
import { deliveriesHealth } from './health.js';
import { readDeliveries, readLag } from './metrics.js';
import { deliveryPage } from './pages/detail.js';
import { deliveriesPage, searchGuids } from './pages/list.js';
import { replayRoutes } from './replay-routes.js';
import { deliveriesRoutes } from './routes.js';
import { deliverySettings } from './settings.js';
import { countInState } from './store/figures.js';
import { whyDelivery } from './why.js';

/** Each delivery once, as its raw bytes. */
export const deliveriesFeature: Feature = {
  settings: deliverySettings,
  routes: [deliveriesRoutes, replayRoutes],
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
  alertPages: {
    backlog: () => withQuery(path('deliveries'), { state: 'pending' }),
    'dead-deliveries': () => withQuery(path('deliveries'), { state: 'dead' }),
  },
  commands: [deliveriesCommand],
  metrics: {
    lag: ({ db }) => readLag(db),
    deliveries: ({ db, config }) => readDeliveries(db, config.settings.health.maxPendingAge),
  },
  why: whyDelivery,
  search: [searchGuids],
  backgroundTasks: [MIGRATIONS_TASK],
  expiring: {
    deliveries: {
      table: 'github_deliveries',
      where: `received_at < $1 AND state IN ('applied', 'dead') AND NOT EXISTS (
        SELECT FROM forwards f WHERE f.delivery_id = github_deliveries.id
          AND (f.state = 'pending' OR (f.state = 'set_aside' AND f.finished_at >= $1)))`,
      keptMs: ({ retention }) => retention,
    },
  },
};
