import type { Delivery } from './rules/delivery.js';

// Where the intake and the workers share a process, a body is handed on here, and need not be read back.
// Its row is committed first and stays the truth: whoever misses a body here reads that.

/** One buffer that is written round and round. Thousands of separate ones would keep the garbage collector busy. */
const RING_BYTES = 48 * 1024 * 1024;
const MAX_BODY_BYTES = 256 * 1024;
const MAX_BODIES = 20_000;

interface Place {
  /** Counted from the first byte that was ever written. */
  start: number;
  bytes: number;
  receivedMs: number;
}

/** A row, by more than its GUID, which may have been deleted and stored again. */
type Row = Pick<Delivery, 'id' | 'receivedAt'> & { bytes: number };

let ring: Buffer | undefined;
let end = 0;
const places = new Map<string, Place>();
const order: string[] = [];
let oldest = 0;

/** Called by whoever will ask for them. */
export function keepRecentBodies(): void {
  ring ??= Buffer.allocUnsafeSlow(RING_BYTES);
}

/** For a delivery that has just been stored. */
export function rememberBody({ id, body, receivedAt }: Delivery): void {
  if (!ring || body.length > MAX_BODY_BYTES) return;
  const room = RING_BYTES - (end % RING_BYTES);
  const start = body.length > room ? end + room : end;
  end = start + body.length;
  body.copy(ring, start % RING_BYTES);
  places.delete(order[oldest] ?? '');
  places.set(id, { start, bytes: body.length, receivedMs: receivedAt.getTime() });
  order[oldest] = id;
  oldest = (oldest + 1) % MAX_BODIES;
}

/** It is overwritten later, so copy it before the next `await`. */
export function recentBody({ id, bytes, receivedAt }: Row): Buffer | undefined {
  const place = places.get(id);
  if (
    place?.bytes !== bytes ||
    place.receivedMs !== receivedAt.getTime() ||
    end - place.start > RING_BYTES
  )
    return undefined;
  const from = place.start % RING_BYTES;
  return ring?.subarray(from, from + bytes);
}

/** Whether it is here, and not about to be overwritten. */
export const staysRecent = (id: string) =>
  end - (places.get(id)?.start ?? -Infinity) < 0.75 * RING_BYTES;

/** Some bodies, as plain data for another thread. */
export interface Bodies {
  ids: string[];
  ends: number[];
  bytes: Uint8Array;
}

export function copyRecentBodies(rows: Row[]): Bodies {
  const found = rows.flatMap((row) => {
    const body = recentBody(row);
    return body ? { id: row.id, body } : [];
  });
  let total = 0;
  const ends = found.map(({ body }) => (total += body.length));
  return {
    ids: found.map(({ id }) => id),
    ends,
    bytes: Buffer.concat(
      found.map(({ body }) => body),
      total,
    ),
  };
}

export function bodiesById({ ids, ends, bytes }: Bodies): Map<string, Buffer> {
  const all = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return new Map(ids.map((id, index) => [id, all.subarray(ends[index - 1] ?? 0, ends[index])]));
}
