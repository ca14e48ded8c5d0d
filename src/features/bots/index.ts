import type { Feature } from '../../core/feature.js';
import { claimsRoutes } from './claims/routes.js';
import { idlePullRequestsPage } from './idle/page.js';
import { idlePullRequestsRoutes } from './idle/routes.js';
import { authorizeBot } from './named/authorize.js';
import { botsHealth } from './named/bots.js';
import { botClaimRoutes } from './named/claim-routes.js';
import { botsCommand } from './named/command.js';
import { botMetrics } from './named/metrics.js';
import { botsPage } from './named/page.js';
import { botsRoutes } from './named/routes.js';
import { addBots } from './named/why.js';
import { pullRequestPage, pullRequestsPage } from './pull-requests/pages.js';
import { botSettings, claimSettings, SYNC_TASK, WAKE_TASK } from './settings.js';
import { whyPullRequest } from './why.js';

/**
 * Hands pull requests to the user's bots under a lease. Each named bot has a queue of its own, and is
 * given checks, reviews and a GitHub client. The unnamed queue is the pull requests' own table.
 */
export const botsFeature: Feature = {
  settings: { bots: botSettings, claims: claimSettings },
  routes: [botsRoutes, botClaimRoutes, claimsRoutes, idlePullRequestsRoutes],
  authorize: authorizeBot,
  pages: [pullRequestsPage, pullRequestPage, botsPage, idlePullRequestsPage],
  menu: {
    'Pull requests': 'pull-requests',
    Bots: 'bots',
    'Idle pull requests': 'idle-pull-requests',
  },
  commands: [botsCommand],
  metrics: { bots: botMetrics },
  health: botsHealth,
  healthSubjectPrefix: 'bot:',
  backgroundTasks: [WAKE_TASK, SYNC_TASK],
  why: whyPullRequest,
  extendWhy: addBots,
  expiring: {
    earlyWakes: {
      table: 'bot_early_wakes',
      where: 'created_at < $1',
      keptMs: ({ retention }) => retention,
    },
    // Its steps go with it.
    botQueue: {
      table: 'bot_queue',
      where: `due_at = 'infinity' AND coalesce(handled_at, '-infinity') < $1
        AND NOT EXISTS (SELECT FROM github_pull_requests WHERE id = pull_request_id AND state = 'open')`,
      keptMs: ({ retention }) => retention,
    },
  },
};
