import { table } from './blocks.js';
import { html, type Html } from './html.js';

const HEIGHT = 100;
const SLOT = 10;
/** So that a small value differs visibly from zero. */
const LEAST_BAR = 1.5;

export interface Chart {
  title: string;
  /** What the plot shows, in a sentence. It is also read out in place of the picture. */
  summary: string;
  /** The least top of the scale. */
  floor: number;
  tick: (value: number) => string;
  slots: {
    time: string;
    words: string;
    value: number;
    /** Drawn paler, behind the value. */
    upper?: number;
  }[];
}

/** The first of 2, 4, 6, 8, 10, 20… that is not below the value, so that its half is round too. */
export function scaleTop(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.ceil(value / (2 * unit)) * 2 * unit;
}

/** Only the bars are SVG, and stretch. The labels are text, and keep their size on a phone. */
export function chart({ title, summary, floor, tick, slots }: Chart): Html {
  const top = scaleTop(Math.max(floor, ...slots.map(({ value, upper }) => upper ?? value)));
  const width = slots.length * SLOT;
  const bar = (index: number, value: number, kind: string) => {
    const height = Math.max(LEAST_BAR, Math.round((10 * HEIGHT * value) / top) / 10);
    return (
      value > 0 &&
      html`<rect
        class="${kind}"
        x="${index * SLOT + 1}"
        y="${(HEIGHT - height).toFixed(1)}"
        width="${SLOT - 2}"
        height="${height}"
      />`
    );
  };
  const bars = slots.map(
    ({ time, words, value, upper = 0 }, index) =>
      html`<g
        ><title>${time}: ${words}</title
        >${bar(index, upper, 'behind')}${bar(index, value, 'front')}</g
      >`,
  );
  const rules = [0, HEIGHT / 2, HEIGHT].map(
    (y) => html`<line x2="${width}" y1="${y}" y2="${y}" />`,
  );
  const spans = (labels: (string | undefined)[]) =>
    labels.map((text) => html`<span>${text}</span>`);
  const figures = table(
    slots.filter(({ value }) => value > 0).reverse(),
    { 'From (UTC)': ({ time }) => time, [title]: ({ words }) => words },
    'There are none in this time.',
  );
  return html`<figure class="card">
    <figcaption>
      <h2>${title}</h2>
      <p class="muted">${summary}</p>
    </figcaption>
    <div class="plot">
      <div class="scale" aria-hidden="true">${spans([tick(top), tick(top / 2), '0'])}</div>
      <svg
        role="img"
        aria-label="${title}. ${summary}"
        viewBox="0 0 ${width} ${HEIGHT}"
        preserveAspectRatio="none"
      >
        ${rules}${bars}
      </svg>
      <div class="times" aria-hidden="true">
        ${spans([`${slots[0]?.time ?? ''} UTC`, slots[slots.length >> 1]?.time, 'now'])}
      </div>
    </div>
    <details>
      <summary>Show as a table</summary>
      ${figures}
    </details>
  </figure>`;
}
