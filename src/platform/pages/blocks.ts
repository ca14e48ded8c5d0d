import { z } from 'zod';
import type { Page } from '../paging.js';
import { html, type Content, type Html } from './html.js';
import type { View, Visit } from './layout.js';
import { queryOf, withQuery } from './paths.js';
import { exactTime, withCode } from './values.js';

// What pages are made of.

export const PAGE_ROWS = 50;

/** Each heading, with what goes under it. */
export type Columns<Row> = Record<string, (row: Row) => Content>;

/** The input of a page with a list, as the store's list functions take it. */
export function listInput<Filters extends z.ZodRawShape>(filters: Filters) {
  const limit = z.coerce.number().int().min(1).max(200).default(PAGE_ROWS);
  return z.object({ ...filters, limit, cursor: z.string().optional() });
}

/** `empty` says what would fill it. */
export function table<Row>(rows: readonly Row[], columns: Columns<Row>, empty: Content): Html {
  if (rows.length === 0) return html`<p class="card empty">${empty}</p>`;
  const headings = Object.keys(columns).map((name) => html`<th scope="col">${name}</th>`);
  const cells = (row: Row) =>
    Object.entries(columns).map(([name, cell]) => html`<td data-label="${name}">${cell(row)}</td>`);
  return html`<div class="card">
    <table>
      <thead>
        <tr>
          ${headings}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row) =>
            html`<tr>
              ${cells(row)}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

/** A table with links to the next page and the first, which keep the filters. */
export function pagedTable<Row>(
  { address, problems }: Visit,
  { items, nextCursor }: Page<Row>,
  columns: Columns<Row>,
  empty: Content,
  parameter = 'cursor',
): Content {
  if (problems?.size) return table([], columns, 'Correct or clear the filter to see the list.');
  const query = queryOf(address);
  const narrowed = [...query].some(
    ([name, value]) => !['limit', 'orderBy'].includes(name) && value !== '',
  );
  const step = (label: string, cursor: string | null) =>
    html`<a class="button" href="${withQuery(address, { [parameter]: cursor })}">${label}</a>`;
  const steps = [
    query.has(parameter) && step('First page', null),
    nextCursor !== null && step('Next page', nextCursor),
  ];
  return [
    table(items, columns, narrowed ? 'Nothing matches. Clear a filter to see more.' : empty),
    steps.some(Boolean) && html`<div class="tools">${steps}</div>`,
  ];
}

export function card(title: string, ...content: Content[]): Html {
  return html`<section class="card">
    <h2>${title}</h2>
    ${content}
  </section>`;
}

export function facts(values: Record<string, Content>): Html {
  const known = Object.entries(values).filter(([, value]) => value || value === 0);
  return html`<dl class="facts">
    ${known.map(
      ([name, value]) =>
        html`<div>
          <dt>${name}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
}

export function timeline(entries: { at: Date; text: Content }[]): Html {
  return html`<ol class="timeline">
    ${entries.map(({ at, text }) => html`<li>${text}<small>${exactTime(at)}</small></li>`)}
  </ol>`;
}

export function bullets(items: Content[]): Html {
  return html`<ul>
    ${items.map((item) => html`<li>${typeof item === 'string' ? withCode(item) : item}</li>`)}
  </ul>`;
}

const REFRESH_SECONDS = 5;

/** The parameter of a page that can keep refreshing. */
export const LIVE_INPUT = { live: z.stringbool().default(false) };

/** A link that looks like a button, and changes the page's parameters. */
export const choice = (
  { address }: Visit,
  label: string,
  isChosen: boolean,
  change: Record<string, string | null>,
): Html =>
  html`<a class="button" aria-current="${String(isChosen)}" href="${withQuery(address, change)}"
    >${label}</a
  >`;

export function refreshing(visit: Visit, live: boolean): Pick<View, 'refreshSeconds' | 'tools'> {
  return {
    refreshSeconds: live ? REFRESH_SECONDS : undefined,
    tools: choice(visit, live ? 'Stop refreshing' : 'Keep refreshing', live, {
      live: live ? null : 'true',
    }),
  };
}
