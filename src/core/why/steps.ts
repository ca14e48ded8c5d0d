import type { NextStep } from '../../contracts/why.js';
import { bullets } from '../../platform/pages/blocks.js';
import { html, type Html } from '../../platform/pages/html.js';
import { path } from '../../platform/pages/paths.js';
import { badge, link, withCode } from '../../platform/pages/values.js';

/** What happens next, on a page. */
export function nextSteps(next: NextStep[]): Html {
  if (next.length === 0) return html`<p>Nothing is planned.</p>`;
  return bullets(
    next.map(({ what, when, blocked, worker }) => [
      blocked && [badge('stopped', 'blocked'), ' '],
      worker !== null && what.startsWith(worker)
        ? [link(path('workers', worker), worker), withCode(what.slice(worker.length))]
        : withCode(what),
      html`<small>${withCode(when)}</small>`,
    ]),
  );
}
