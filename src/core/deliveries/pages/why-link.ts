import { html, type Content } from '../../../platform/pages/html.js';
import { path, withQuery } from '../../../platform/pages/paths.js';

/** For a row of a table. Nothing, if there is no way to name the thing. */
export function whyLink(thing: string | null): Content {
  return (
    thing &&
    html`<a
      class="button"
      href="${withQuery(path('search'), { thing })}"
      aria-label="Explain ${thing}"
      >Explain</a
    >`
  );
}
