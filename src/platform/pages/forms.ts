import { html, type Html } from './html.js';
import type { Visit } from './layout.js';
import { queryOf } from './paths.js';
import { inWords } from './values.js';

/** By parameter: its label, and either an example of what to type or the choices. */
type Fields = Record<string, [label: string, takes: string | readonly string[]]>;

export const REPOSITORY_FIELD: Fields = { repository: ['Repository', 'owner/name'] };

export function filters({ address }: Visit, fields: Fields): Html {
  const query = queryOf(address);
  const controls = Object.entries(fields).map(([name, [label, takes]]) => {
    const value = query.get(name) ?? '';
    const option = (choice: string) =>
      html`<option value="${choice}" ${choice === value && 'selected'}>
        ${inWords(choice) || 'any'}
      </option>`;
    const control =
      typeof takes === 'string'
        ? html`<input
            name="${name}"
            value="${value}"
            placeholder="${takes}"
            autocapitalize="none"
          />`
        : html`<select name="${name}">
            ${['', ...takes].map(option)}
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

/** Posts, and comes back to this page. */
export function button({ address, csrf }: Visit, { label, subject, action, fields }: Button): Html {
  const hidden = Object.entries({ ...fields, csrf, back: address }).map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}" />`,
  );
  return html`<form method="post" action="${action}">
    ${hidden}<button aria-label="${label} ${subject}">${label}</button>
  </form>`;
}
