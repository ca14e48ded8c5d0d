import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stopOrphans } from '../../../src/dev/stack/child.js';
import { onFinished } from '../../support/services.js';

/** A private directory that is removed after the test, with any child still recorded in it. */
export function createSandbox(parent = tmpdir()) {
  const path = mkdtempSync(join(parent, 'hookwarden-test-'));
  onFinished(async () => {
    await stopOrphans(path);
    rmSync(path, { recursive: true, force: true });
  });
  return path;
}

/** A sandbox to set as XDG_CACHE_HOME. Root would pass over a private one. */
export function createCacheHome() {
  const path = createSandbox('/tmp');
  chmodSync(path, 0o755);
  return path;
}

/** A host that keeps its reports. */
export function createHost(environment: Record<string, string | undefined> = process.env) {
  const reports: string[] = [];
  return { environment, reports, report: (message: string) => void reports.push(message) };
}
