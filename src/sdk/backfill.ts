import { z } from 'zod';
import type { BackfillOptions } from '../features/backfill/rules/contract.js';
import {
  backfillReport,
  startedBackfill,
  type BackfillReport,
  type StartedBackfill,
} from '../features/backfill/rules/report.js';
import { one } from './answers.js';
import { followBackfill } from './follow-backfill.js';
import { ApiError, type Request } from './request.js';

export interface Backfills {
  /** Starts a backfill, or attaches to the one that runs, and waits. One that failed is a result, not an error. */
  run: (
    options?: BackfillOptions & { onProgress?: (report: BackfillReport) => void },
  ) => Promise<BackfillReport>;
  /** The same, without waiting. */
  start: (options?: BackfillOptions) => Promise<StartedBackfill>;
  /** The latest, if Temporal remembers one. */
  get: () => Promise<BackfillReport | undefined>;
  /** False if none was running. */
  cancel: () => Promise<boolean>;
}

export function backfill(request: Request): Backfills {
  const own: Backfills = {
    run: async ({ onProgress, ...options } = {}) =>
      followBackfill(own, await own.start(options), onProgress),
    start: (body = {}) =>
      request({ path: ['backfill'], method: 'POST', body, read: one(startedBackfill) }),
    get: () =>
      request({ path: ['backfill'], read: one(backfillReport) }).catch((error: unknown) => {
        if (error instanceof ApiError && error.status === 404) return undefined;
        throw error;
      }),
    async cancel() {
      const read = one(z.object({ cancelled: z.boolean() }));
      return (await request({ path: ['backfill', 'cancel'], method: 'POST', read })).cancelled;
    },
  };
  return own;
}
