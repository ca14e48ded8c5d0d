import { isScalar, LineCounter, parseDocument, visit, type Node } from 'yaml';
import { UsageError } from '../errors.js';
import { withPlainSpaces } from './yaml-file.js';

/**
 * The same YAML, line for line, with quotes around whatever would not be read as text. A file of
 * commands needs its words as typed: `[chmod, 0755]` is not 755, nor `2:30` the 150 of YAML 1.1.
 * Where YAML would silently drop a part of a command, or pasting has spoiled one, this
 * refuses the file.
 */
export function keepAsTyped(text: string, file: string): string {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, uniqueKeys: false, logLevel: 'silent' });
  if (document.errors.length > 0) {
    // Whoever parses the result mends no-break spaces, and reports the errors that are left.
    const mended = withPlainSpaces(text);
    return mended === text ? text : keepAsTyped(mended, file);
  }
  const refuse = ({ range }: Node, message: string) =>
    new UsageError(`${file}:${lineCounter.linePos(range?.[0] ?? 0).line}: ${message}`);

  let quoted = '';
  let position = 0;
  visit(document, {
    Pair(_key, { key, value }) {
      if (value !== null || !isScalar(key)) return;
      throw refuse(
        key,
        'a part of this line is not `key: value`. Put a space after each colon, and quotes around a command that has a comma.',
      );
    },
    Scalar(place, node) {
      if (node.tag?.startsWith('!')) {
        throw refuse(node, 'YAML drops a leading "!". Put quotes around the whole value.');
      }
      if (node.type !== 'PLAIN' || !node.range || !node.source) return;
      if (/^[“”„‘’]/.test(node.source)) {
        throw refuse(node, `this line has curly quotes. Type plain " or ' quotes.`);
      }
      if (node.source.includes('\u00a0')) {
        throw refuse(node, 'this line has a no-break space. Type a plain space, or use quotes.');
      }
      const isLeftOut = node.value === null && typeof place !== 'number';
      // The symbol is the merge key, `<<`.
      if (isLeftOut || ['string', 'symbol'].includes(typeof node.value)) return;
      const [start, end] = node.range;
      quoted += `${text.slice(position, start)}"${text.slice(start, end)}"`;
      position = end;
    },
  });
  return quoted + text.slice(position);
}
