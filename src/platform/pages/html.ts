import { htmlEscape } from 'escape-goat';

/** Markup that the `html` tag made, and that is therefore not escaped again. */
class Markup {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString() {
    return this.#text;
  }
}

export type Html = Markup;
/** `false`, null and undefined leave nothing. A Date or another object must be put into words first. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

function render(value: Content): string {
  if (value instanceof Markup) return value.toString();
  if (Array.isArray(value)) return value.map(render).join('');
  return value === false || value == null ? '' : htmlEscape(String(value));
}

/** Escapes every value that it did not make itself. */
export const html = (parts: TemplateStringsArray, ...values: Content[]): Html =>
  new Markup(String.raw({ raw: parts }, ...values.map(render)));
