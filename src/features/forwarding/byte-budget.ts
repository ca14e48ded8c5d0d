import { Semaphore } from 'async-mutex';

/** The semaphore walks through all its free units at each release, so they cannot be bytes. */
const SHARES = 1024;

/** Runs work once its bytes fit, first come first served. What is larger than the budget runs alone. */
export function createByteBudget(maxBytes: number) {
  const budget = new Semaphore(SHARES);
  return <T>(bytes: number, work: () => Promise<T>): Promise<T> =>
    budget.runExclusive(work, Math.ceil(Math.min(bytes / maxBytes, 1) * SHARES) || 1);
}
