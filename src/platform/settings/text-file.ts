import { readFileSync } from 'node:fs';
import { describeError, errorCode, UsageError } from '../errors.js';

/** A file that someone typed, whatever their editor did to it. Undefined if there is none. */
export function readTextFile(path: string): string | undefined {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw new UsageError(`${path}: cannot be read (${describeError(error)}).`);
  }
  const mark = bytes.toString('hex', 0, 2);
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  let text: string;
  try {
    // TextDecoder drops the byte order mark.
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(`${path}: is not UTF-8 text. Save it as UTF-8.`);
  }
  if (text.includes('\0')) throw new UsageError(`${path}: holds NUL bytes. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}
