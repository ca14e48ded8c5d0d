import { storableText } from '../../../platform/text/safe-text.js';

/**
 * Readers for the fields of a payload. GitHub may leave out or null nearly any field, so each
 * reader takes anything, and gives null for what it cannot use.
 */
export type Fields = Readonly<Record<string, unknown>>;

/** The payload cannot be applied. The message is stored and logged, so it quotes none of it. */
export class UnusablePayload extends Error {}

/** `JSON.parse` has rounded an id. */
export class RoundedId extends UnusablePayload {}

const MAX_BIGINT = 2n ** 63n - 1n;
const MAX_INTEGER = 2 ** 31 - 1;
const YEAR_10000_MS = Date.UTC(10000, 0);

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function object(value: unknown): Fields {
  return isObject(value) ? value : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string | null {
  return typeof value === 'string' ? storableText(value) : null;
}

export function integer(value: unknown): number | null {
  const fits = typeof value === 'number' && value >= 0 && value <= MAX_INTEGER;
  return fits && Number.isInteger(value) ? value : null;
}

export function id(value: unknown): string | null {
  if (typeof value === 'number') {
    if (value > Number.MAX_SAFE_INTEGER) {
      throw new RoundedId('An id in the payload is too large to read. Write it in plain digits.');
    }
    return Number.isInteger(value) && value >= 0 ? String(value) : null;
  }
  if (typeof value !== 'bigint' && typeof value !== 'string') return null;
  const exact = /^\d{1,19}$/.test(String(value)) ? BigInt(value) : undefined;
  return exact !== undefined && exact <= MAX_BIGINT ? String(exact) : null;
}

/** The id of the object that an event is about. `key` is that object's place in the payload. */
export function requiredId(subject: Fields, key: string): string {
  const found = id(subject.id);
  if (found !== null) return found;
  throw new UnusablePayload(
    `The payload has no usable ${key}.id. Check that the event name matches the payload.`,
  );
}

/** GitHub's usual form, on a day that every month has. It needs no `Date`, which is slow. */
const PLAIN_TIME = /^2\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3])(:[0-5]\d){2}Z$/;

/** ISO 8601 in UTC, always of one width. Push and installation events give epoch seconds. */
export function time(value: unknown): string | null {
  if (value == null) return null;
  if (typeof value === 'string' && PLAIN_TIME.test(value)) return `${value.slice(0, -1)}.000Z`;
  const ms = typeof value === 'number' ? value * 1000 : Date.parse(text(value) ?? '');
  return ms >= 0 && ms < YEAR_10000_MS ? new Date(ms).toISOString() : null;
}

export function login(user: unknown): string | null {
  return text(object(user).login);
}

export const logins = (users: unknown) => list(users).flatMap((user) => login(user) ?? []);

/** A job's labels are strings. Those of issues and pull requests are objects. */
export function labels(value: unknown): string[] {
  return list(value).flatMap((label) => text(label) ?? text(object(label).name) ?? []);
}
