import type { Feature } from '../../core/feature.js';
import { issuesCommand } from './command.js';
import { issuesPage } from './page.js';
import { issuesRoutes } from './routes.js';
import { outboxRepositories } from './store/outbox.js';
import { repositoryValidator } from './validate-repositories.js';
import { whyIssue } from './why.js';

/** Polls repositories for their issues, and has a local model classify them. */
export const issuesFeature: Feature = {
  preflights: [repositoryValidator],
  routes: [issuesRoutes],
  pages: [issuesPage],
  menu: { Issues: 'issues' },
  commands: [issuesCommand],
  why: whyIssue,
  applyHook(config) {
    const options = outboxRepositories(config);
    return options.length > 0 ? { module: 'features/issues/store/outbox.js', options } : undefined;
  },
  expiring: {
    issueEvents: {
      table: 'issue_outbox',
      where: 'created_at < $1',
      keptMs: ({ retention }) => retention,
    },
  },
};
