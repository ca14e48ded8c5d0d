import { UsageError } from '../errors.js';

export interface Variable {
  value: string;
  /** Where it was set, for messages: `.env:3`. */
  origin: string;
  /** It has a `$` outside single quotes, which Docker Compose and shells expand, and we do not. */
  expandsElsewhere?: true;
}

const BLANK = /\s*(?:#[^\n]*)?/y;
const NAME = /(?:export[^\S\n]+)?([A-Za-z_][\w.-]*)[^\S\n]*=/y;
const QUOTED = /[^\S\n]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)')[^\S\n]*(?:#[^\n]*)?(?=\n|$)/y;
const BARE = /[^\n]*/y;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', '"': '"', '\\': '\\' };

/**
 * Parses a `.env` file. The usual libraries give no line numbers, silently skip a broken line
 * and cut a bare secret at its first `#`. Here a comment needs a space before it, as in a shell.
 */
export function parseDotenv(text: string, file: string): Map<string, Variable> {
  return new Map(assignmentsOf(text, file).map(({ name, variable }) => [name, variable]));
}

function assignmentsOf(text: string, file: string) {
  const assignments: { name: string; variable: Variable; start: number; end: number }[] = [];
  let position = 0;
  let line = 1;
  const take = (pattern: RegExp) => {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    position += match?.[0].length ?? 0;
    line += (match?.[0].split('\n').length ?? 1) - 1;
    return match;
  };

  while (position < text.length) {
    if (take(BLANK)?.[0]) continue;
    const origin = `${file}:${line}`;
    const start = position;
    const name = take(NAME)?.[1];
    if (name === undefined) {
      throw new UsageError(
        `${origin}: expected NAME=value. Put a value that spans lines in quotes, and # before a comment.`,
      );
    }
    const [, double, single] = take(QUOTED) ?? [];
    let value = double?.replace(/\\([^])/g, (all, char: string) => ESCAPES[char] ?? all) ?? single;
    if (value === undefined) {
      value = (take(BARE)?.[0] ?? '').replace(/\s#.*/s, '').trim();
      if (/^["'“‘]/.test(value)) {
        throw new UsageError(
          `${origin}: the quotes around ${name} do not match. Use one pair of plain " or ' quotes.`,
        );
      }
    }
    const expands = single === undefined && value.includes('$');
    const variable: Variable = { value, origin, ...(expands && { expandsElsewhere: true }) };
    assignments.push({ name, variable, start, end: position });
  }
  return assignments;
}

/** The text of a `.env` file with these variables set, at its end. Its other lines stay as they are. */
export function withVariables(text: string, values: Record<string, string>): string {
  const quote = (value: string) =>
    /^[\w./+=-]+$/.test(value)
      ? value
      : /['\n\r]/.test(value)
        ? `"${value.replace(/["\\]/g, '\\$&').replaceAll('\r', '\\r')}"`
        : `'${value}'`;
  let kept = text;
  // A value in quotes may span lines, and may hold what looks like another variable.
  for (const { name, start, end } of assignmentsOf(text, '.env').reverse())
    if (Object.hasOwn(values, name)) kept = kept.slice(0, start) + kept.slice(end + 1);
  const lines = Object.entries(values).map(([name, value]) => `${name}=${quote(value)}\n`);
  return [kept === '' || kept.endsWith('\n') ? kept : `${kept}\n`, ...lines].join('');
}
