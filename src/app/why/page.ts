import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import type { Explanation, NextStep } from '../../core/why/explanation.js';
import { REFERENCE_FORMS } from '../../core/why/reference.js';
import { bullets, card } from '../../platform/pages/blocks.js';
import { html, type Content } from '../../platform/pages/html.js';
import { path } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import { badge, cut, link, outsideLink } from '../../platform/pages/values.js';
import { explain } from './explain.js';

const input = z.object({ thing: z.string(`must be ${REFERENCE_FORMS}`).max(2000) });

const step = ({ what, when, blocked }: NextStep): Content => [
  blocked && [badge('stopped', 'blocked'), ' '],
  what,
  html`<small>${when}</small>`,
];

function ownPageOf({ kind, id }: Explanation): Content {
  if (id === null) return null;
  if (kind === 'delivery') return link(path('deliveries', id), 'Timeline and payload');
  return kind === 'job' && link(path('jobs', id), 'History of the job');
}

export function searchPage(site: Site, parts: AdminParts): void {
  site.page('/search', input, async ({ thing }) => {
    const answer = await explain(parts, thing);
    const { subject, url, state, why, next, commands } = answer;
    return {
      title: cut(subject),
      lead: state,
      tools: [ownPageOf(answer), url && outsideLink(url, cut(url, 80))],
      body: [
        card('Why', bullets(why)),
        card(
          'What happens next',
          next.length > 0 ? bullets(next.map(step)) : html`<p>Nothing is planned.</p>`,
        ),
        commands.length > 0 &&
          card(
            'What you can do',
            bullets(
              commands.map(
                ({ command, does }) => html`<code>${command}</code><small>${does}</small>`,
              ),
            ),
          ),
      ],
    };
  });
}
