import type { AlertSubjectItem } from '../../contracts/alerts.js';
import { word } from '../../platform/http/parameters.js';
import { listInput, pagedTable, type Columns } from '../../platform/pages/blocks.js';
import { html } from '../../platform/pages/html.js';
import { ROOT } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import { aside, badge, inWords, link, prose, relativeTime } from '../../platform/pages/values.js';
import type { AdminParts } from '../feature.js';
import { pageOfAlert } from './links.js';
import { listAlerts } from './list.js';

const COLUMNS: Columns<AlertSubjectItem> = {
  State: ({ firing, state, severity, suspectedState }) => [
    firing ? badge(severity ?? 'warning', inWords(state)) : badge('ok'),
    aside(firing ? severity : suspectedState && `may be ${inWords(suspectedState)}`),
  ],
  Detail: ({ detail }) => prose(detail),
  Since: ({ since }) => relativeTime(since),
  'Last alert': ({ alertedAt }) => relativeTime(alertedAt),
};

export function alertsPage(site: Site, parts: AdminParts): void {
  const columns: Columns<AlertSubjectItem> = {
    Subject: ({ subject }) => link(pageOfAlert(parts.config, subject) ?? ROOT, subject),
    ...COLUMNS,
  };
  site.page(
    '/alerts',
    listInput({ quietCursor: word }),
    async ({ limit, cursor, quietCursor }, visit) => {
      const [firing, recovered, { problems, services }] = await Promise.all([
        listAlerts(parts, { firing: true, limit, cursor }),
        listAlerts(parts, { recovered: true, limit, cursor: quietCursor }),
        parts.monitor.report(),
      ]);
      return {
        title: 'Alerts',
        body: [
          services.postgres === 'down' &&
            html`<p class="muted">The alerts that PostgreSQL stores are missing here.</p>`,
          html`<h2>Firing</h2>`,
          pagedTable(
            visit,
            firing,
            columns,
            problems[0]
              ? `${problems[0].summary}. Its alert fires once the next checks confirm that.`
              : 'No alert is firing. An outage, a stalled loop or an expiring certificate would raise one.',
          ),
          html`<h2>Recovered</h2>`,
          pagedTable(visit, recovered, columns, 'Nothing has failed and recovered.', 'quietCursor'),
        ],
      };
    },
  );
}
