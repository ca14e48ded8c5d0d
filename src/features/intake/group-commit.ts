import type { Delivery } from '../../core/deliveries/rules/delivery.js';
import { LARGE_BODY_BYTES, MIB } from './body-budget.js';

const MAX_BATCH_ROWS = 500;
const MAX_BATCH_BYTES = 4 * MIB;

/** Small and large bodies have separate queues, so that a 25 MB write holds up no ordinary one. */
const WRITERS_PER_QUEUE = 2;
/** Two writers would halve the batches, so the second starts only beside a write that is this slow. */
const SLOW_WRITE_MS = 50;
export const GROUP_COMMIT_CONNECTIONS = 2 * WRITERS_PER_QUEUE;

interface Waiter {
  delivery: Delivery;
  resolve(): void;
  reject(error: unknown): void;
}

export interface Commit {
  committed: Promise<void>;
  /** Lets go of a delivery that no longer needs this write, unless the write has begun. */
  withdraw: () => void;
}

/**
 * Deliveries that arrive while a commit is under way share the next one. No timer is involved: a
 * lone delivery is written at once, and batches grow with the load.
 */
export function createGroupCommit(write: (batch: Delivery[]) => Promise<void>) {
  const small = createWriteQueue(write);
  const large = createWriteQueue(write);
  return (delivery: Delivery): Commit =>
    (delivery.body.length > LARGE_BODY_BYTES ? large : small)(delivery);
}

function createWriteQueue(write: (batch: Delivery[]) => Promise<void>) {
  const waiting = new Set<Waiter>();
  let writers = 0;
  let lastBeganMs = 0;

  function takeBatch(): Waiter[] {
    const batch: Waiter[] = [];
    let bytes = 0;
    for (const waiter of waiting) {
      waiting.delete(waiter);
      bytes += waiter.delivery.body.length;
      if (batch.push(waiter) === MAX_BATCH_ROWS || bytes >= MAX_BATCH_BYTES) break;
    }
    return batch;
  }

  async function keepWriting(): Promise<void> {
    for (let batch = takeBatch(); batch.length > 0; batch = takeBatch()) {
      lastBeganMs = Date.now();
      try {
        await write(batch.map(({ delivery }) => delivery));
        for (const waiter of batch) waiter.resolve();
      } catch (error) {
        for (const waiter of batch) waiter.reject(error);
      }
      if (writers > 1) break;
    }
    writers--;
  }

  return (delivery: Delivery): Commit => {
    let waiter: Waiter;
    const committed = new Promise<void>((resolve, reject) => {
      waiting.add((waiter = { delivery, resolve, reject }));
    });
    if (
      writers === 0 ||
      (writers < WRITERS_PER_QUEUE && Date.now() - lastBeganMs > SLOW_WRITE_MS)
    ) {
      writers++;
      lastBeganMs = Date.now();
      // After the other requests that were read in this turn of the event loop.
      setImmediate(() => void keepWriting());
    }
    return { committed, withdraw: () => void waiting.delete(waiter) };
  };
}
