/** Runs `work` once a slot is free. Gives undefined, and leaves the queue, if the signal aborts first. */
export type WithSlot = <T>(signal: AbortSignal, work: () => Promise<T>) => Promise<T | undefined>;

/** Slots go out in the order in which they were asked for. */
export function createSlots(count: number): WithSlot {
  let free = count;
  const queue = new Set<() => void>();

  function take(signal: AbortSignal): Promise<boolean> | boolean {
    if (signal.aborted) return false;
    if (free > 0) {
      free--;
      return true;
    }
    return new Promise((resolve) => {
      const leave = (granted: boolean) => {
        queue.delete(grant);
        signal.removeEventListener('abort', giveUp);
        resolve(granted);
      };
      const grant = () => leave(true);
      const giveUp = () => leave(false);
      queue.add(grant);
      signal.addEventListener('abort', giveUp);
    });
  }

  return async (signal, work) => {
    if (!(await take(signal))) return undefined;
    try {
      return await work();
    } finally {
      const [next] = queue;
      if (next) next();
      else free++;
    }
  };
}
