import { Option } from 'commander';
import { describeDuration } from '../duration.js';
import { onOneLine, printableText } from '../text/safe-text.js';

export interface JsonFlag {
  json?: boolean;
}

export const jsonOption = () => new Option('--json', 'print JSON alone on standard output');

/** Prints the value as JSON, or the lines for people. Neither can steer the terminal. */
export function report({ json }: JsonFlag, value: unknown, lines: () => string[]): void {
  const text = json ? JSON.stringify(value, null, 2).split('\n') : lines().map(onOneLine);
  process.stdout.write(`${text.map(printableText).join('\n')}\n`);
}

export function printError(message: string): void {
  process.stderr.write(`${message.split('\n').map(printableText).join('\n')}\n`);
}

export function table(header: string[], rows: (string | number | null)[][]): string[] {
  const cells = [header, ...rows].map((row) =>
    row.map((cell) => printableText(onOneLine(String(cell ?? '-')))),
  );
  const widths = header.map((_title, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** `in 4m 12s` or `3s ago`. */
export function relativeTime(time: string | Date | null): string | null {
  if (time === null) return null;
  const ms = new Date(time).getTime() - Date.now();
  return ms > 0 ? `in ${describeDuration(ms)}` : `${describeDuration(-ms)} ago`;
}
