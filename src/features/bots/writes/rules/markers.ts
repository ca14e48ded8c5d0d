import { storableText } from '../../../../platform/text/safe-text.js';

// How a comment or a check run says which bot wrote it. Only our own App's are believed.

const escape = (text: string) => encodeURIComponent(storableText(text)).replaceAll('--', '%2D%2D');

/** It is the comment's first line, where no text that the bot quotes can stand. */
export const commentMarker = (bot: string, key: string) =>
  `<!-- hookwarden ${escape(bot)} ${escape(key)} -->\n`;

export function botOfComment(body: string | null): string | undefined {
  return /^<!-- hookwarden (\S+) \S+ -->\r?\n/.exec(body ?? '')?.[1]?.replaceAll('%2D', '-');
}

export const checkMarker = (bot: string) => `hookwarden:${bot}`;

export const botOfCheck = (externalId: string | null) =>
  /^hookwarden:(.+)/.exec(externalId ?? '')?.[1];
