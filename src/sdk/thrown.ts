import { inspect } from 'node:util';
import { MAX_ERROR_CHARS } from '../contracts/calls.js';
import { describeError } from '../platform/errors.js';

/** What a handler threw, in full. An object that is no Error shows its fields. */
export function describeThrown(error: unknown): string {
  if (typeof error === 'object' && error !== null && !(error instanceof Error))
    return inspect(error, { depth: 4, breakLength: Infinity }).slice(0, MAX_ERROR_CHARS);
  return describeError(error, MAX_ERROR_CHARS);
}
