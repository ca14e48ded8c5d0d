/** For a loop that looks for work, and sleeps until it is told of more or it is time to look again. */
export interface Sleeper {
  /** Ends the sleep. Between two sleeps it ends the next, so news during a look is not missed. */
  wake: () => void;
  /** Waits for `ms`, or less if it is woken or the signal aborts. One at a time. It never throws. */
  sleep: (ms?: number) => Promise<void>;
}

export function createSleeper(signal?: AbortSignal): Sleeper {
  let isWoken = false;
  let endSleep: (() => void) | undefined;

  function wake(): void {
    isWoken = true;
    endSleep?.();
  }

  async function sleep(ms?: number): Promise<void> {
    if (!isWoken && !signal?.aborted) {
      const timer = ms === undefined ? undefined : setTimeout(wake, Math.max(0, ms));
      signal?.addEventListener('abort', wake);
      await new Promise<void>((resolve) => (endSleep = resolve));
      signal?.removeEventListener('abort', wake);
      clearTimeout(timer);
    }
    isWoken = false;
  }

  return { wake, sleep };
}
