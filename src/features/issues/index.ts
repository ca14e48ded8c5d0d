import { neededBy } from '../../core/doctor/rules/needs.js';
import { firstPlanned, type Feature } from '../../core/feature.js';
import { httpUrl } from '../../platform/settings/variables.js';
import applyHook from './apply-hook.js';
import { issuesCommand } from './command.js';
import { issuesPage, searchIssues } from './page.js';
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
  search: [searchIssues],
  variables: {
    OLLAMA_URL: {
      schema: httpUrl.optional(),
      // Its path or query may hold a key.
      mask(url) {
        const { origin, href } = new URL(url);
        return href === `${origin}/` ? origin : `${origin}/***`;
      },
    },
  },
  needs: (config) => ({
    permissions: neededBy(firstPlanned(config, 'issue-poller', 'issue-explainer'), {
      issues: 'read',
    }),
  }),
  applyHook(config) {
    const options = outboxRepositories(config);
    return options.length > 0 ? applyHook(options) : undefined;
  },
  expiring: {
    issueEvents: {
      table: 'issue_outbox',
      where: 'created_at < $1',
      keptMs: ({ retention }) => retention,
    },
  },
};

declare module '../../platform/settings/variables.js' {
  interface FeatureVariables {
    OLLAMA_URL?: string;
  }
}
