import { ICON, SCRIPT, STYLE } from './assets.js';
import { html, type Content } from './html.js';
import { path, ROOT, withQuery } from './paths.js';
import type { Notice } from './session.js';
import { cut, withCode } from './values.js';

export const HTML_TYPE = 'text/html; charset=utf-8';

/** Each title with its address. */
export type Menu = (readonly [string, string])[];

export interface View {
  title: string;
  /** The menu entry that it belongs under, if that is not its title. */
  section?: string;
  /** A line under the title. */
  lead?: Content;
  /** Buttons and links beside the title. */
  tools?: Content;
  body: Content;
  /** What was typed in the box at the top. */
  lookedUp?: string;
  /** Its content is fetched again this often. */
  refreshSeconds?: number | undefined;
}

/** Who is looking, and at what. */
export interface Visit {
  /** With its query. */
  address: string;
  csrf: string;
  /** Whether one of our pages led here. */
  followsClick?: boolean;
  /** What is wrong with the address's parameters, by name. A list is then not shown. */
  problems?: Map<string, string>;
}

const addressOf = ({ name, digest }: typeof STYLE) => withQuery(path(name), { v: digest });
const BRAND = html`<img src="${addressOf(ICON)}" alt="" width="26" height="26" /> Hookwarden`;

function wholeDocument(
  title: string,
  body: Content,
  refreshSeconds?: number,
  after?: 'form' | 'link',
) {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · Hookwarden</title>
        <link rel="stylesheet" href="${addressOf(STYLE)}" />
        <link rel="icon" href="${addressOf(ICON)}" />
        ${
          refreshSeconds &&
          html`<script defer src="${addressOf(SCRIPT)}"></script>
            <noscript><meta http-equiv="refresh" content="${refreshSeconds}" /></noscript>`
        }
      </head>
      <body
        ${after && html`data-after="${after}"`}
        ${refreshSeconds && html`data-refresh="${refreshSeconds}"`}
      >
        ${body}
      </body>
    </html>`.toString();
}

/** For a visitor who has not logged in. */
export function barePage(title: string, body: Content): string {
  return wholeDocument(
    title,
    html`<main class="card bare">
      <p class="brand">${BRAND}</p>
      <h1>${title}</h1>
      ${body}
    </main>`,
  );
}

export function fullPage(
  view: View,
  { csrf, followsClick, problems = new Map() }: Visit,
  { menu, banner, notice }: { menu: Menu; banner: Content; notice?: Notice },
): string {
  const { title, section = title, lead, tools, body } = view;
  const links = menu.map(
    ([name, address]) =>
      html`<a href="${address}" aria-current="${name === section ? 'page' : 'false'}">${name}</a>`,
  );
  return wholeDocument(
    title,
    html`<header>
        <a class="skip" href="#content">Skip to the content</a>
        <a class="brand" href="${ROOT}">${BRAND}</a>
        <form role="search" action="${path('search')}">
          <input
            type="search"
            name="thing"
            value="${view.lookedUp}"
            required
            aria-label="What to look up"
            placeholder="Title, branch, owner/repo#123, GUID or URL"
          />
          <button>Look up</button>
        </form>
        <form method="post" action="${path('logout')}">
          <input type="hidden" name="csrf" value="${csrf}" />
          <button class="quiet">Log out</button>
        </form>
        <nav aria-label="Pages">${links}</nav>
      </header>
      <main id="content" tabindex="-1">
        ${banner}
        ${notice && html`<p ${notice.isFailure ? html`class="notice bad" role="alert"` : html`class="notice" role="status"`}>${withCode(notice.text)}</p>`}
        ${problems.size > 0 && html`<p class="notice bad" role="alert" id="problems">${[...problems].map(([name, problem]) => html`<code>${cut(name, 60)}</code> ${withCode(cut(problem))} `)}</p>`}
        <div class="heading">
          <div>
            <h1>${title}</h1>
            ${lead && html`<p class="muted">${lead}</p>`}
          </div>
          <div class="tools">${tools}</div>
        </div>
        ${body}
      </main>`,
    view.refreshSeconds,
    notice ? 'form' : followsClick ? 'link' : undefined,
  );
}
