import { Refusal } from './refusal.js';

export const MIB = 1024 * 1024;

/** Large bodies leave a quarter free, so that a burst of them cannot shut out ordinary ones. */
export const LARGE_BODY_BYTES = MIB;
const LARGE_BODY_SHARE = 0.75;
/** Fewer bytes do not count as progress, or a sender could avoid eviction by trickling bytes. */
const PROGRESS_BYTES = 64 * 1024;

/** One body's part of the budget. */
export interface Reservation {
  /** Throws a refusal unless a body of this size is allowed, and there is or could be room for it. */
  announce(totalBytes: number): void;
  /** Counts bytes that have arrived, or throws a refusal. */
  take(bytes: number): void;
  /** Marks the body as complete, after which it cannot be evicted. */
  complete(): void;
  release(): void;
  /** Called when the body is evicted to make room for another. Its reader must drop what it holds. */
  onEvicted?: (refusal: Refusal) => void;
}

export type BodyBudget = () => Reservation;

interface Body {
  reservation: Reservation;
  heldBytes: number;
  progressAtMs: number;
}

const overloaded = () =>
  new Refusal('overloaded', 'Too many bodies are in flight. Send this one again.');
const stalled = () =>
  new Refusal('stalled', 'The body stalled while others needed its memory. Send it again.');

/**
 * Bounds the memory of bodies that are not yet stored. It counts what has arrived, not what a
 * header announces, since anyone can announce a large body and then send nothing. Anyone can also
 * send all but the last byte, so an incomplete body may be evicted.
 */
export function createBodyBudget(
  limits: { maxBodyMiB: number; maxInFlightMiB: number; stallAfter: number },
  nowMs = () => performance.now(),
): BodyBudget {
  let inFlightBytes = 0;
  /** The bodies that are not whole, starting with the one whose last progress is longest ago. */
  const arriving = new Set<Body>();
  const hasStalled = (body: Body) => nowMs() - body.progressAtMs >= limits.stallAfter;

  /** The bodies that must go for this one to hold `bytes`. Throws if that would not be enough. */
  function bodiesToEvict(body: Body, bytes: number, totalBytes: number): Body[] {
    if (totalBytes > limits.maxBodyMiB * MIB) {
      throw new Refusal('too_large', `The body is over the limit of ${limits.maxBodyMiB} MiB.`);
    }
    const isLarge = totalBytes > LARGE_BODY_BYTES;
    const roomBytes = limits.maxInFlightMiB * MIB * (isLarge ? LARGE_BODY_SHARE : 1);
    let missingBytes = inFlightBytes - body.heldBytes + bytes - roomBytes;
    const others: Body[] = [];
    if (missingBytes <= 0) return others;
    for (const other of arriving) {
      // An ordinary body does not wait to learn whether a larger one has stalled.
      const isEvictable = hasStalled(other) || (!isLarge && other.heldBytes > totalBytes);
      if (other === body || !isEvictable) continue;
      others.push(other);
      missingBytes -= other.heldBytes;
      if (missingBytes <= 0) return others;
    }
    throw overloaded();
  }

  return () => {
    let announcedBytes = 0;
    let nextProgressBytes = 0;
    const reservation: Reservation = {
      announce(totalBytes) {
        announcedBytes = totalBytes;
        bodiesToEvict(body, totalBytes, totalBytes);
      },
      take(bytes) {
        const heldBytes = body.heldBytes + bytes;
        for (const other of bodiesToEvict(body, heldBytes, Math.max(heldBytes, announcedBytes))) {
          other.reservation.release();
          other.reservation.onEvicted?.(hasStalled(other) ? stalled() : overloaded());
        }
        body.heldBytes = heldBytes;
        inFlightBytes += bytes;
        if (heldBytes < nextProgressBytes) return;
        nextProgressBytes = heldBytes + PROGRESS_BYTES;
        body.progressAtMs = nowMs();
        arriving.delete(body);
        arriving.add(body);
      },
      complete: () => void arriving.delete(body),
      release() {
        arriving.delete(body);
        inFlightBytes -= body.heldBytes;
        body.heldBytes = 0;
      },
    };
    const body: Body = { reservation, heldBytes: 0, progressAtMs: 0 };
    return reservation;
  };
}
