import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import { pause } from '../../platform/deadline.js';

/**
 * Works on each item once its delay is over, `concurrency` at a time. The delays all count from
 * the start, and the items queue in the order in which they fall due. So an item that is due never
 * waits for one that is not, and no slot is lost to a sleeper.
 */
export async function forEachWhenDue<Item>(
  items: readonly { item: Item; delayMs: number }[],
  { concurrency, signal: stop }: { concurrency: number; signal: AbortSignal },
  work: (item: Item, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const signal = AbortSignal.any([stop]);
  setMaxListeners(0, signal);
  const startedMs = performance.now();
  async function* asTheyFallDue() {
    for (const { item, delayMs } of [...items].sort((a, b) => a.delayMs - b.delayMs)) {
      const leftMs = startedMs + delayMs - performance.now();
      if (leftMs > 0) await pause(leftMs, signal);
      yield item;
    }
  }
  await pMap(asTheyFallDue(), (item) => work(item, signal), { concurrency, signal });
}
