import { inspect } from 'node:util';
import { MAX_ERROR_CHARS, type CallFailure } from '../contracts/calls.js';
import { describeError } from '../platform/errors.js';

/** What a handler threw, in full. An object that is no Error shows its fields. */
export function describeThrown(error: unknown): string {
  if (typeof error === 'object' && error !== null && !(error instanceof Error))
    return inspect(error, { depth: 4, breakLength: Infinity }).slice(0, MAX_ERROR_CHARS);
  return describeError(error, MAX_ERROR_CHARS);
}

/** As a call's record holds it. */
export function failureOf(error: unknown): CallFailure {
  const { status, code } = Object(error) as { status?: unknown; code?: unknown };
  const message = describeThrown(error);
  const own = error instanceof Error && `${error.message}: `;
  return {
    message,
    ...(own && message.startsWith(own) && { causes: message.slice(own.length) }),
    ...(Number.isSafeInteger(status) && { status: status as number }),
    ...(typeof code === 'string' && { code }),
  };
}

/** The reverse, so that a handler which catches it sees what it saw then. */
export function toError({ message, causes, ...fields }: CallFailure): Error {
  const error =
    causes === undefined
      ? new Error(message)
      : new Error(message.slice(0, -`: ${causes}`.length), { cause: new Error(causes) });
  return Object.assign(error, fields);
}
