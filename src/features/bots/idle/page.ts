import type { AdminParts } from '../../../core/feature.js';
import { whyLink } from '../../../core/why/link.js';
import { describeDuration } from '../../../platform/duration.js';
import { listInput, pagedTable, type Columns } from '../../../platform/pages/blocks.js';
import { button, filters, REPOSITORY_FIELD } from '../../../platform/pages/forms.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import { badge, numbered, outsideLink, relativeTime } from '../../../platform/pages/values.js';
import { IDLE_STATUSES, type IdleItem } from '../rules/items.js';
import { idleList, withIdlePolicy } from './store.js';

const input = listInput(idleList.filters.shape);

export function idlePullRequestsPage(site: Site, { db, config }: AdminParts): void {
  const policy = config.settings.workers['idle-pull-requests'];
  const columns: Columns<IdleItem> = {
    'Pull request': (item) => outsideLink(item.url, numbered(item)),
    Status: ({ idleStatus }) => badge(idleStatus),
    Retries: ({ idleRetryCount }) => `${idleRetryCount} of ${policy.maxRetries}`,
    'Last touched': ({ updatedAt }) => relativeTime(updatedAt),
    Due: ({ waitingUntil }) => relativeTime(waitingUntil),
    Why: (item) => item.repository !== null && item.number !== null && whyLink(numbered(item)),
  };
  site.page('/idle-pull-requests', input, async (query, visit) => ({
    title: 'Idle pull requests',
    lead: 'Open, and finished by your bot. They are handed back to it in this order.',
    tools: button(visit, {
      label: 'Retry the next due',
      subject: 'pull request',
      action: path('workers', 'idle-pull-requests', 'run'),
    }),
    body: [
      filters(visit, { ...REPOSITORY_FIELD, idleStatus: ['Status', IDLE_STATUSES] }),
      pagedTable(
        visit,
        await withIdlePolicy(db, policy, (sql) => idleList.page(sql, query)),
        columns,
        `No pull request is idle. An open one appears when your bot has finished with it and ${describeDuration(policy.idleStep)} passes with no event.`,
      ),
    ],
  }));
}
