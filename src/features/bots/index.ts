import type { Feature } from '../../core/feature.js';
import { claimsRoutes } from './claims/routes.js';
import { idlePullRequestsPage } from './idle/page.js';
import { idlePullRequestsRoutes } from './idle/routes.js';
import { claimSettings } from './settings.js';
import { whyPullRequest } from './why.js';

/** Hands pull requests to the user's bot under a lease, and again when they have gone idle. */
export const botsFeature: Feature = {
  settings: { claims: claimSettings },
  routes: [claimsRoutes, idlePullRequestsRoutes],
  pages: [idlePullRequestsPage],
  menu: { 'Idle pull requests': 'idle-pull-requests' },
  why: whyPullRequest,
};
