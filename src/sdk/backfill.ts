import { z } from 'zod';
import {
  backfillReport,
  startedBackfill,
  type BackfillOptions,
  type BackfillReport,
} from '../contracts/backfill.js';
import { one } from './answers.js';
import { followBackfill } from './follow-backfill.js';
import { ApiError, type Request } from './request.js';

type OnProgress = (report: BackfillReport) => void;

export function backfill(request: Request) {
  const calls = {
    /** Starts a backfill, or attaches to the one that runs, and does not wait. */
    start: (options: BackfillOptions = {}) =>
      request({ path: ['backfill'], method: 'POST', body: options, read: one(startedBackfill) }),
    /** The latest, if Temporal remembers one. */
    get: () =>
      request({ path: ['backfill'], read: one(backfillReport) }).catch((error: unknown) => {
        if (error instanceof ApiError && error.status === 404) return undefined;
        throw error;
      }),
    /** False if none was running. */
    cancel: async () => {
      const read = one(z.object({ cancelled: z.boolean() }));
      return (await request({ path: ['backfill', 'cancel'], method: 'POST', read })).cancelled;
    },
  };
  return {
    ...calls,
    /** As `start`, but waits for the end. A backfill that failed is a result, not an error. */
    run: async ({ onProgress, ...options }: BackfillOptions & { onProgress?: OnProgress } = {}) =>
      followBackfill(calls, await calls.start(options), onProgress),
  };
}
