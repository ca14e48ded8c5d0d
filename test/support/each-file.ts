import { afterAll, vi } from 'vitest';
import { fileCleanups } from './file-cleanups.js';

// Test files share a process and its modules, so each must leave nothing behind for the next.
afterAll(async () => {
  vi.useRealTimers().restoreAllMocks().unstubAllEnvs();
  for (const cleanup of fileCleanups.splice(0).reverse()) await cleanup();
});
