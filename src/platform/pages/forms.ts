import { randomUUID } from 'node:crypto';
import { html, type Html } from './html.js';
import type { Visit } from './layout.js';
import { queryOf } from './paths.js';
import { cut, inWords } from './values.js';

/** By parameter: its label, and either an example of what to type or the choices. */
type Fields = Record<string, [label: string, takes: string | readonly string[]]>;

export const REPOSITORY_FIELD: Fields = { repository: ['Repository', 'owner/name'] };

/** What runs and jobs have in common. */
export const ACTIONS_FIELDS: Fields = {
  conclusion: [
    'Conclusion',
    [
      'success',
      'failure',
      'cancelled',
      'timed_out',
      'skipped',
      'neutral',
      'action_required',
      'startup_failure',
      'stale',
    ],
  ],
  workflowName: ['Workflow', 'part of its name'],
  branch: ['Branch', 'main'],
};
export const searchFields = (example: string): Fields => ({ q: ['Search', example] });
export const whichFirst = ({ orderBy }: { orderBy?: string }) =>
  orderBy === 'oldest' ? 'oldest' : 'latest';

export const ORDER_FIELD: Fields = { orderBy: ['Order', ['oldest']] };

const PAGING = /^(limit|loopsFrom)$|cursor$/i;

export function filters({ address, problems }: Visit, offered: Fields): Html {
  const query = queryOf(address);
  // A filter that only the address has gets a field too, or it would narrow the list unseen.
  const others = [...query].filter(
    ([name, value]) => value !== '' && !Object.hasOwn(offered, name) && !PAGING.test(name),
  );
  const fields: Fields = {
    ...offered,
    ...Object.fromEntries(others.map(([name]) => [name, [cut(name, 40), '']])),
  };
  const controls = Object.entries(fields).map(([name, [label, takes]]) => {
    const value = query.get(name) ?? '';
    const marks = problems?.has(name) && html`aria-invalid="true" aria-describedby="problems"`;
    const option = (choice: string) =>
      html`<option value="${choice}" ${choice === value && 'selected'}>
        ${cut(inWords(choice), 40) || (name === 'orderBy' ? 'newest' : 'any')}
      </option>`;
    const control =
      typeof takes === 'string'
        ? html`<input
            name="${name}"
            value="${value}"
            placeholder="${takes}"
            autocapitalize="none"
            ${marks}
          />`
        : html`<select name="${name}" ${marks}>
            ${[...new Set(['', ...takes, value])].map(option)}
          </select>`;
    return html`<label>${label}${control}</label>`;
  });
  const [page] = address.split('?');
  return html`<form class="filters" action="${page}">
    ${controls}
    <button class="primary">Filter</button>
    ${query.size > 0 && html`<a href="${page}">Clear</a>`}
  </form>`;
}

export interface Button {
  label: string;
  /** Read out after the label, since a table has many buttons with the same one. */
  subject: string;
  action: string;
  fields?: Record<string, string | null>;
}

/** Posts, acts once however often it is pressed, and comes back to this page. */
export function button({ address, csrf }: Visit, { label, subject, action, fields }: Button): Html {
  const hidden = Object.entries({ ...fields, csrf, back: address, formId: randomUUID() }).map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}" />`,
  );
  return html`<form method="post" action="${action}">
    ${hidden}<button aria-label="${label} ${subject}">${label}</button>
  </form>`;
}
