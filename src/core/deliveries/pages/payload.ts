import { html, type Content, type Html } from '../../../platform/pages/html.js';
import { outsideLink } from '../../../platform/pages/values.js';
import { printableText } from '../../../platform/text/safe-text.js';

const MAX_LINES = 5000;
const MAX_INDENT = 16;
/** A string, which the cut may have left open; an empty object or list; a mark; anything else. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/gs;

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function shown(token: string): Content {
  const text = printableText(token);
  const url = /^"http/i.test(token) && parsed(token);
  return typeof url === 'string' ? ['"', outsideLink(url, text.slice(1, -1)), '"'] : text;
}

/**
 * Indents JSON token by token. Parsed and written again, a long id would lose digits, and the start
 * of a large payload could not be shown at all.
 */
export function showPayload(text: string, isStart: boolean): { block: Html; isCut: boolean } {
  const block = (content: Content) => html`<pre>${content}</pre>`;
  if (isStart ? !/^\s*[{[]/.test(text) : parsed(text) === undefined)
    return { block: block(text.split('\n').map(printableText).join('\n')), isCut: isStart };

  const pieces: Content[] = [];
  let [depth, lines] = [0, 1];
  const newLine = (change: number) => {
    depth = Math.max(0, depth + change);
    lines++;
    return `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}`;
  };
  for (const [token] of text.matchAll(TOKEN)) {
    if (lines > MAX_LINES) return { block: block(pieces), isCut: true };
    if (token === '{' || token === '[') pieces.push(token + newLine(1));
    else if (token === '}' || token === ']') pieces.push(newLine(-1) + token);
    else if (token === ',') pieces.push(token + newLine(0));
    else pieces.push(token === ':' ? ': ' : shown(token));
  }
  return { block: block(pieces), isCut: isStart };
}
