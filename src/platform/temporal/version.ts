import type { Temporal } from './connection.js';

/** The server's version, which a hosted one may leave empty. */
export async function readTemporalVersion(temporal: Temporal, timeoutMs?: number): Promise<string> {
  const info = await temporal.call(
    ({ workflowService }) => workflowService.getSystemInfo({}),
    timeoutMs,
  );
  return info.serverVersion;
}
