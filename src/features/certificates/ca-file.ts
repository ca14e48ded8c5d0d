import { X509Certificate } from 'node:crypto';
import { describeError } from '../../platform/errors.js';
import { readTextFile } from '../../platform/settings/text-file.js';

/** Node takes any text for a CA, and would then call every certificate untrusted. */
export function readCaFile(path: string): { pem: string } | { problem: string } {
  let pem: string | undefined;
  try {
    pem = readTextFile(path);
  } catch (error) {
    return { problem: `must be a readable PEM file. ${describeError(error).replace(/\.$/, '')}` };
  }
  if (pem === undefined) return { problem: `names ${path}, which does not exist` };
  try {
    new X509Certificate(pem);
    return { pem };
  } catch {
    return { problem: `names ${path}, which holds no PEM certificate` };
  }
}
