import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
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
  // The web's own decoding: UTF-8, unless a byte order mark says otherwise. It marks bad bytes.
  const text = legacyHookDecode(bytes);
  if (text.includes('\uFFFD'))
    throw new UsageError(`${path}: is not UTF-8 text. Save it as UTF-8.`);
  if (text.includes('\0')) throw new UsageError(`${path}: holds NUL bytes. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}
