import { Semaphore } from 'async-mutex';

/** Runs `work` once a slot is free. Gives undefined at once if the signal aborts first. */
export type WithSlot = <T>(signal: AbortSignal, work: () => Promise<T>) => Promise<T | undefined>;

/** Slots go out in the order in which they were asked for. */
export function createSlots(count: number): WithSlot {
  const slots = new Semaphore(count);
  return (signal, work) =>
    new Promise((resolve, reject) => {
      const giveUp = () => resolve(undefined);
      if (signal.aborted) return giveUp();
      // The library cannot take one caller out of its queue, so one who gave up passes its slot on.
      signal.addEventListener('abort', giveUp, { once: true });
      slots
        .runExclusive(() => {
          signal.removeEventListener('abort', giveUp);
          return signal.aborted ? undefined : work();
        })
        .then(resolve, reject);
    });
}
