import { storableText } from '../../../platform/text/safe-text.js';

export interface SlashCommand {
  /** In lower case. */
  name: string;
  /** The rest of its line. */
  args: string;
}

const MAX_COMMANDS = 50;
const MAX_ARGS_CHARS = 1000;

const COMMAND = /^ {0,3}\/([a-z\d][\w-]{0,59})(?:\s+(.*))?$/is;
const FENCE = /^\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})/;
const HTML_BLOCK = /<!--|<(pre|code|blockquote)\b/gi;

/** The pattern that ends a block of HTML which this line leaves open. */
function openHtml(line: string): RegExp | undefined {
  const last = [...line.replace(/`[^`]*`/g, '').matchAll(HTML_BLOCK)].at(-1);
  if (!last) return undefined;
  const end = last[1] === undefined ? /-->/ : new RegExp(`</${last[1]}>`, 'i');
  return end.test(last.input.slice(last.index)) ? undefined : end;
}

/** Each starts a line, outside any quote, code block or HTML comment. */
export function parseCommands(body: string): SlashCommand[] {
  if (!body.includes('/')) return [];
  const commands: SlashCommand[] = [];
  let end: RegExp | undefined;
  for (const line of body.split(/\r\n?|\n/)) {
    if (end) {
      if (end.test(line)) end = undefined;
      continue;
    }
    const fence = FENCE.exec(line)?.[1];
    end = fence ? new RegExp(`^\\s*${fence}+\\s*$`) : openHtml(line);
    const [, name, args = ''] = COMMAND.exec(line) ?? [];
    if (name === undefined) continue;
    commands.push({
      name: name.toLowerCase(),
      args: storableText(args.trim().slice(0, MAX_ARGS_CHARS)),
    });
  }
  return commands.slice(0, MAX_COMMANDS);
}
