import { html, type Content } from '../../platform/pages/html.js';
import { path, withQuery } from '../../platform/pages/paths.js';

/** A table row's button that opens `why`. A row that has no reference gets none. */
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
