import { isNode, LineCounter, parseDocument } from 'yaml';
import type { ReadInput } from '../../../contracts/reads.js';
import { describeError } from '../../../platform/errors.js';

/** A mistake that a bot's schema found. */
export type Mistake = NonNullable<ReadInput<'config'>['mistake']>;

/** Reads YAML, and so JSON too. A `problem` names the line. */
export function parseConfig(
  text: string,
  mistake?: Mistake,
): { value: unknown } | { problem: string } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    logLevel: 'error',
  });
  const at = (offset: number, what: string) => ({
    problem: `line ${lineCounter.linePos(offset).line}: ${what}`,
  });
  const [error] = document.errors;
  if (error) return at(error.pos[0], error.message);
  if (mistake) {
    const { path, message } = mistake;
    // What is missing has no line, so its nearest parent's is given.
    const nodes = [
      document.contents,
      ...path.map((_, index) => document.getIn(path.slice(0, index + 1), true)),
    ];
    return at(
      nodes.findLast(isNode)?.range?.[0] ?? 0,
      path.length > 0 ? `${path.join('.')}: ${message}` : message,
    );
  }
  try {
    return { value: JSON.parse(JSON.stringify(document.toJS())) as unknown };
  } catch (error) {
    // An alias that has no anchor, contains itself or multiplies.
    return at(Math.max(0, text.search(/(?<!\S)\*\w/)), describeError(error).replace(/\n.*/s, ''));
  }
}
