import { z } from 'zod';
import { IDLE_STATUSES, type IdleItem } from '../../../contracts/pull-request-queue.js';
import { destinationsOf, type AdminParts } from '../../../core/feature.js';
import { pullRequestList } from '../../../core/state/tables/pull-requests.js';
import { whyLink } from '../../../core/why/link.js';
import { describeDuration } from '../../../platform/duration.js';
import { byId } from '../../../platform/http/parameters.js';
import { notFound } from '../../../platform/http/problem.js';
import { listInput, pagedTable, type Columns } from '../../../platform/pages/blocks.js';
import { button, filters, REPOSITORY_FIELD, searchFields } from '../../../platform/pages/forms.js';
import { html, type Html } from '../../../platform/pages/html.js';
import type { Visit } from '../../../platform/pages/layout.js';
import { path } from '../../../platform/pages/paths.js';
import type { Site } from '../../../platform/pages/site.js';
import {
  aside,
  badge,
  cut,
  dueTime,
  link,
  numbered,
  relativeTime,
} from '../../../platform/pages/values.js';
import { idleList, listIdle, retryIdleNow } from './store.js';

const input = listInput(idleList.filters.shape);
const retryInput = byId.extend({ retries: z.coerce.number().pipe(z.int32()) });

export const retryButton = (
  visit: Visit,
  item: Pick<IdleItem, 'id' | 'repository' | 'number' | 'idleRetryCount'>,
): Html =>
  button(visit, {
    label: 'Retry',
    subject: numbered(item),
    action: path('idle-pull-requests', item.id, 'retry'),
    fields: { retries: String(item.idleRetryCount) },
  });

export function idlePullRequestsPage(site: Site, { db, config, log }: AdminParts): void {
  const policy = config.settings.workers['idle-pull-requests'];
  const columns = (visit: Visit): Columns<IdleItem> => ({
    'Pull request': (item) => [
      link(path('pull-requests', item.id), cut(item.title || 'No title')),
      aside(numbered(item)),
    ],
    Status: ({ idleStatus }) => badge(idleStatus),
    Retries: ({ idleRetryCount }) =>
      idleRetryCount > policy.maxRetries
        ? `${idleRetryCount}, past the limit of ${policy.maxRetries}`
        : `${idleRetryCount} of ${policy.maxRetries}`,
    'Last touched': ({ updatedAt }) => relativeTime(updatedAt),
    Due: ({ waitingUntil }) => dueTime(waitingUntil),
    Actions: (item) =>
      html`<div class="tools">
        ${retryButton(visit, item)}
        ${item.repository !== null && item.number !== null && whyLink(numbered(item))}
      </div>`,
  });
  site.page('/idle-pull-requests', input, async (query, visit) => ({
    title: 'Idle pull requests',
    lead: 'Open, and finished by your bot. They are handed back to it in this order.',
    body: [
      filters(visit, {
        ...searchFields('words, or #42'),
        ...REPOSITORY_FIELD,
        idleStatus: ['Status', IDLE_STATUSES],
      }),
      pagedTable(
        visit,
        await listIdle(db, policy, query),
        columns(visit),
        `No pull request is idle. An open one appears when your bot has finished with it and ${describeDuration(policy.idleStep)} passes with no event.`,
      ),
    ],
  }));

  site.action('/idle-pull-requests/:id/retry', retryInput, async (asked) => {
    const item = (await pullRequestList.find(db, asked.id)) ?? notFound('pull request', asked.id);
    const destinations = destinationsOf(config);
    if (!(await db.transaction((sql) => retryIdleNow(sql, asked, destinations))))
      return {
        isFailure: true,
        text: `${numbered(item)} has changed since the page was shown, so it was not retried.`,
      };
    log.info({ pull_request_id: item.id }, 'an idle pull request is retried from the dashboard');
    return `${numbered(item)} was handed back to your bot, as its retry ${asked.retries + 1}.`;
  });
}
