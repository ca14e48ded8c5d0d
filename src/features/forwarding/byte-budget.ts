type WithBytes = <T>(bytes: number, work: () => Promise<T>) => Promise<T>;

/** Runs work once its bytes fit, first come first served. What is larger than the budget runs alone. */
export function createByteBudget(maxBytes: number): WithBytes {
  const waiting: { bytes: number; start: () => void }[] = [];
  let used = 0;

  function startWaiting(): void {
    while (waiting[0] && (used === 0 || used + waiting[0].bytes <= maxBytes)) {
      used += waiting[0].bytes;
      waiting.shift()?.start();
    }
  }

  return async (bytes, work) => {
    await new Promise<void>((start) => {
      waiting.push({ bytes, start });
      startWaiting();
    });
    try {
      return await work();
    } finally {
      used -= bytes;
      startWaiting();
    }
  };
}
