import { html as escaping } from 'hono/html';
import type { HtmlEscapedString } from 'hono/utils/html';

export type Html = HtmlEscapedString;
/** `false`, null and undefined leave nothing. A Date or another object must be put into words first. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

/** Escapes every value that it did not make itself. No promise can go in, so none comes out. */
export const html = escaping as (parts: TemplateStringsArray, ...values: Content[]) => Html;
