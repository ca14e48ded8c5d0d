import type { Feature } from '../../core/feature.js';
import { isQueueInUse, pullRequestList } from '../../core/state/tables/pull-requests.js';
import { badge } from '../../platform/pages/values.js';
import { claimsRoutes } from './claims/routes.js';
import { idlePullRequestsPage, retryButton } from './idle/page.js';
import { idlePullRequestsRoutes } from './idle/routes.js';
import { addQueue } from './why.js';

/** The unnamed queue: the table of pull requests itself, which one bot claims from, with retries of idle ones. */
export const pullRequestQueueFeature: Feature = {
  routes: [claimsRoutes, idlePullRequestsRoutes],
  pages: [idlePullRequestsPage],
  menu: { 'Idle pull requests': 'idle-pull-requests' },
  extendWhy: addQueue,
  async describeSubject({ db }, { kind, id }, visit) {
    const item =
      kind === 'pull_request' &&
      (await isQueueInUse(db, id)) &&
      (await pullRequestList.find(db, id));
    if (!item) return {};
    const canRetry = item.state === 'open' && item.processingState === 'PROCESSED';
    return {
      facts: {
        'Processing state': [badge(item.processingState), canRetry && retryButton(visit, item)],
      },
    };
  },
};
