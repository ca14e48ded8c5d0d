import { readFileSync } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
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
  return decodeText(bytes, path);
}

/** `path` names the source in errors. */
export function decodeText(bytes: Buffer, path: string): string {
  let text: string;
  try {
    // TextDecoder drops the byte order mark.
    text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(`${path}: is not UTF-8 text. Save it as UTF-8.`);
  }
  if (text.includes('\0')) throw new UsageError(`${path}: holds NUL bytes. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}
