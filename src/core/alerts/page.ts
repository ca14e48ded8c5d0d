import { word } from '../../platform/http/parameters.js';
import { listInput, pagedTable, type Columns } from '../../platform/pages/blocks.js';
import { html } from '../../platform/pages/html.js';
import type { Site } from '../../platform/pages/site.js';
import { aside, badge, inWords, prose, relativeTime } from '../../platform/pages/values.js';
import type { AdminParts } from '../feature.js';
import type { AlertSubjectItem } from './rules/alert.js';
import { alertList } from './subject-store.js';

const COLUMNS: Columns<AlertSubjectItem> = {
  Subject: ({ subject }) => subject,
  State: ({ firing, state, severity, suspectedState }) => [
    firing ? badge(severity ?? 'warning', inWords(state)) : badge('ok'),
    aside(firing ? severity : suspectedState && `may be ${inWords(suspectedState)}`),
  ],
  Detail: ({ detail }) => prose(detail),
  Since: ({ since }) => relativeTime(since),
  'Last alert': ({ alertedAt }) => relativeTime(alertedAt),
};

export function alertsPage(site: Site, { db }: AdminParts): void {
  site.page(
    '/alerts',
    listInput({ quietCursor: word }),
    async ({ limit, cursor, quietCursor }, visit) => {
      const [firing, quiet] = await Promise.all([
        alertList.page(db, { firing: true, limit, cursor }),
        alertList.page(db, { firing: false, limit, cursor: quietCursor }),
      ]);
      return {
        title: 'Alerts',
        body: [
          html`<h2>Firing</h2>`,
          pagedTable(
            visit,
            firing,
            COLUMNS,
            'No alert is firing. An outage, a stalled loop or an expiring certificate would raise one.',
          ),
          html`<h2>Quiet</h2>`,
          pagedTable(
            visit,
            quiet,
            COLUMNS,
            'Nothing yet. What is watched and well, or has recovered, is listed here.',
            'quietCursor',
          ),
        ],
      };
    },
  );
}
