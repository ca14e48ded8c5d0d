import type { Delivery } from './rules/delivery.js';

// Where the intake and the workers share a process, a body is handed on here, and need not be read back.
// Its row is committed first and stays the truth: whoever misses a body here reads that.

/** One buffer that is written round and round. Thousands of separate ones would keep the garbage collector busy. */
const RING_BYTES = 24 * 1024 * 1024;
const MAX_BODY_BYTES = 256 * 1024;
const MAX_BODIES = 20_000;

/** Other threads share it. Places in it count from the first byte that was ever written, and `end` is the next. */
interface Ring {
  bytes: Uint8Array;
  end: BigInt64Array;
}

interface Place {
  start: number;
  bytes: number;
  receivedMs: number;
}

/** A row, by more than its GUID, which may have been deleted and stored again. */
type Row = Pick<Delivery, 'id' | 'receivedAt'> & { bytes: number };

let ring: Ring | undefined;
const places = new Map<string, Place>();
const order: string[] = [];
let oldest = 0;

const endOf = ({ end }: Ring) => Number(Atomics.load(end, 0));

/** How much of the ring has been written since. From 1 on, it is gone. */
const ageOf = (of: Ring, { start }: Place) => (endOf(of) - start) / RING_BYTES;

const viewOf = ({ bytes }: Ring, place: Place) =>
  Buffer.from(bytes.buffer, place.start % RING_BYTES, place.bytes);

/** Called by whoever will ask for them. */
export function keepRecentBodies(): void {
  ring ??= {
    bytes: new Uint8Array(new SharedArrayBuffer(RING_BYTES)),
    end: new BigInt64Array(new SharedArrayBuffer(8)),
  };
}

/** For a delivery that has just been stored. */
export function rememberBody({ id, body, receivedAt }: Delivery): void {
  if (!ring || body.length > MAX_BODY_BYTES) return;
  const end = endOf(ring);
  const room = RING_BYTES - (end % RING_BYTES);
  const start = body.length > room ? end + room : end;
  // First, so that a thread which reads what this overwrites finds out.
  Atomics.store(ring.end, 0, BigInt(start + body.length));
  body.copy(ring.bytes, start % RING_BYTES);
  places.delete(order[oldest] ?? '');
  places.set(id, { start, bytes: body.length, receivedMs: receivedAt.getTime() });
  order[oldest] = id;
  oldest = (oldest + 1) % MAX_BODIES;
}

function placeOf({ id, bytes, receivedAt }: Row): Place | undefined {
  const place = places.get(id);
  return place?.bytes === bytes && place.receivedMs === receivedAt.getTime() ? place : undefined;
}

/** What is older than this may be gone by the time it is read. */
const SAFE_AGE = 0.85;

/** Whether it is here, and not about to be overwritten. */
export function staysRecent(id: string): boolean {
  const place = places.get(id);
  return ring !== undefined && place !== undefined && ageOf(ring, place) < SAFE_AGE;
}

/** A copy. */
export function recentBody(row: Row): Buffer | undefined {
  const place = placeOf(row);
  return ring && place && ageOf(ring, place) < 1 ? Buffer.from(viewOf(ring, place)) : undefined;
}

/** Where some bodies are, as plain data for another thread. */
export interface Bodies {
  ring: Ring;
  places: Map<string, Place>;
}

export function findRecentBodies(rows: Row[]): Bodies | undefined {
  const found = rows.flatMap((row) => {
    const place = placeOf(row);
    return place ? [[row.id, place] as const] : [];
  });
  return ring && found.length > 0 ? { ring, places: new Map(found) } : undefined;
}

/** What was read is not the body. Ask the table. */
export class BodyOverwritten extends Error {}

/** For each that will last a while longer, a function that lends it to `use`. */
export function openBodies(bodies: Bodies | undefined) {
  const lenders = new Map<string, <Result>(use: (body: Buffer) => Result) => Result>();
  if (!bodies) return lenders;
  for (const [id, place] of bodies.places) {
    if (ageOf(bodies.ring, place) >= SAFE_AGE) continue;
    lenders.set(id, (use) => {
      const result = use(viewOf(bodies.ring, place));
      if (ageOf(bodies.ring, place) >= 1) throw new BodyOverwritten();
      return result;
    });
  }
  return lenders;
}
