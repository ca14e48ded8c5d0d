import { z } from 'zod';
import type { Explanation } from '../../contracts/why.js';
import { describeSubject, featuresOf, type AdminParts } from '../../core/feature.js';
import { REFERENCE_FORMS } from '../../core/why/reference.js';
import { nextSteps } from '../../core/why/steps.js';
import { UsageError } from '../../platform/errors.js';
import { bullets, card, facts, timeline } from '../../platform/pages/blocks.js';
import { html, type Content } from '../../platform/pages/html.js';
import { path } from '../../platform/pages/paths.js';
import type { Site } from '../../platform/pages/site.js';
import { cut, link, outsideLink, withCode } from '../../platform/pages/values.js';
import { explain } from './explain.js';

const input = z.object({
  thing: z.string(`must be words to search for, or ${REFERENCE_FORMS}`).max(2000),
});

function ownPageOf({ kind, id }: Explanation): Content {
  if (id === null) return null;
  if (kind === 'delivery') return link(path('deliveries', id), 'Timeline and payload');
  if (kind === 'pull_request') return link(path('pull-requests', id), 'Timeline');
  return kind === 'job' && link(path('jobs', id), 'History of the job');
}

export function searchPage(site: Site, parts: AdminParts): void {
  site.page('/search', input, async ({ thing }, visit) => {
    const answer = await explain(parts, thing).catch((error: unknown) => {
      if (!(error instanceof UsageError)) throw error;
    });
    // Any single word could be a delivery's id, and a branch's name could be a repository's.
    const isUnplaced =
      !answer || (answer.kind === 'unknown' && !/#|\/.*[/@]|^[\da-f-]{36}$/i.test(thing));
    if (isUnplaced) {
      const sections = featuresOf(parts.config).flatMap(({ search = [] }) => search);
      const found = (
        await Promise.all(sections.map((search) => search(parts.db, thing.slice(0, 200))))
      ).filter(Boolean);
      const nothing = html`<p class="card empty">
        No title, name, number or branch matches, and it is none of these: ${REFERENCE_FORMS}.
      </p>`;
      return {
        title: 'Search',
        lookedUp: thing,
        lead: cut(thing),
        body: found.length > 0 ? found : nothing,
      };
    }
    const { kind, id, subject, url, state, why, next, commands } = answer;
    // For what has no page of its own, this is it.
    const details =
      id === null || ownPageOf(answer) ? [] : await describeSubject(parts, { kind, id }, visit);
    const known = Object.fromEntries(details.flatMap((it) => Object.entries(it.facts ?? {})));
    const entries = details.flatMap((it) => it.timeline ?? []).sort((a, b) => +a.at - +b.at);
    return {
      title: cut(subject),
      lookedUp: thing,
      lead: state,
      tools: [ownPageOf(answer), url && outsideLink(url, cut(url, 80))],
      body: [
        why.length > 0 && card('Why', bullets(why)),
        card('What happens next', nextSteps(next)),
        Object.keys(known).length > 0 && card('Bots', facts(known)),
        entries.length > 0 && card('Timeline', timeline(entries)),
        commands.length > 0 &&
          card(
            'What you can do',
            bullets(
              commands.map(
                ({ command, does }) =>
                  html`<code>${command}</code><small>${withCode(does)}</small>`,
              ),
            ),
          ),
      ],
    };
  });
}
