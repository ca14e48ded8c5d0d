import { MINUTE } from '../duration.js';
import { isRefusal } from './errors.js';

/** Callers who ask at the same time share one request. A refusal is kept for a minute, even with a `ttlMs` of 0. */
export function createCache<Value>(ttlMs: number) {
  const entries = new Map<string, { value: Promise<Value>; expiresAtMs: number }>();
  return {
    get(key: string, load: () => Promise<Value>): Promise<Value> {
      const known = entries.get(key);
      if (known && known.expiresAtMs > Date.now()) return known.value;
      const entry = { value: load(), expiresAtMs: Date.now() + ttlMs };
      entry.value.catch(
        (error: unknown) => (entry.expiresAtMs = isRefusal(error) ? Date.now() + MINUTE : 0),
      );
      entries.set(key, entry);
      return entry.value;
    },
  };
}
