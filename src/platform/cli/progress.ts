import { SECOND } from '../duration.js';
import { printableText } from '../text/safe-text.js';

const BAR_CELLS = 20;
const PLAIN_LINE_GAP_MS = 2 * SECOND;
const CLEAR_LINE = '\r\u001b[2K';

type Stream = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>;

/** One line that is redrawn on a terminal. Anywhere else, a plain line when the text changes. */
export function openProgress(stream: Stream = process.stderr) {
  let last = { words: '', atMs: 0 };
  return {
    /** `fraction` runs from 0 to 1. Without one there is no bar. */
    show: (text: string, fraction?: number) => {
      const words = printableText(text);
      const percent = fraction === undefined ? '' : `${Math.floor(fraction * 100)}% `;
      if (stream.isTTY) {
        const filled = '#'.repeat(Math.floor((fraction ?? 0) * BAR_CELLS));
        const bar = fraction === undefined ? '' : `[${filled.padEnd(BAR_CELLS, '-')}] `;
        // A line that wraps cannot be redrawn.
        stream.write(CLEAR_LINE + (bar + percent + words).slice(0, (stream.columns || 80) - 1));
      } else if (words !== last.words && Date.now() - last.atMs >= PLAIN_LINE_GAP_MS) {
        last = { words, atMs: Date.now() };
        stream.write(`${percent}${words}\n`);
      }
    },
    clear: () => {
      if (stream.isTTY) stream.write(CLEAR_LINE);
    },
  };
}
