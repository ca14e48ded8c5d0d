import type { CertificateItem } from '../../contracts/certificates.js';
import type { AdminParts } from '../../core/feature.js';
import { listInput, pagedTable, type Columns } from '../../platform/pages/blocks.js';
import { button } from '../../platform/pages/forms.js';
import { html } from '../../platform/pages/html.js';
import { path } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import { aside, badge, prose, relativeTime } from '../../platform/pages/values.js';
import { listRuns } from '../../runtime/runs/store.js';
import { listCertificates, targetNames } from './store.js';

type Row = Partial<CertificateItem> & { target: string };

const COLUMNS: Columns<Row> = {
  Target: ({ target, issuer }) => [target, aside(issuer)],
  Status: ({ status }) => badge(status ?? 'not probed yet'),
  Detail: ({ detail = null }) => prose(detail),
  Expires: ({ expiresAt = null }) => relativeTime(expiresAt),
  Checked: ({ checkedAt = null }) => relativeTime(checkedAt),
};

export function certificatesPage(site: Site, { db, config }: AdminParts): void {
  const action = path('workers', 'certificates', 'run');
  site.page('/certificates', listInput({}), async ({ limit, cursor = '' }, visit) => {
    const results = new Map((await listCertificates(db)).map((item) => [item.target, item]));
    const names = targetNames(config)
      .sort()
      .filter((name) => name > cursor);
    const items = names.slice(0, limit).map((target): Row => results.get(target) ?? { target });
    const [probe] = (await listRuns(db, 'certificates', { outcome: 'running', limit: 1 })).items;
    return {
      refreshSeconds: probe && 2,
      title: 'Certificates',
      lead: 'The last probe of each TLS endpoint.',
      tools: button(visit, { label: 'Probe now', subject: 'every target', action }),
      body: [
        probe &&
          html`<p class="notice warn">
            A probe is under way, and began ${relativeTime(probe.startedAt)}. Each result changes
            when its target has answered.
          </p>`,
        pagedTable(
          visit,
          { items, nextCursor: names.length > limit ? (names[limit - 1] ?? null) : null },
          COLUMNS,
          html`No certificate yet. List endpoints in the setting
            <code>workers.certificates.targets</code>.`,
        ),
      ],
    };
  });
}
