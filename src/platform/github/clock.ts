import { SECOND } from '../duration.js';
import { guardedFetch } from './fetch.js';

/** Their clock showed `theirsMs`, cut to `precisionMs`, at some moment between our two readings. */
export interface ClockReading {
  askedAtMs: number;
  answeredAtMs: number;
  theirsMs: number;
  precisionMs: number;
}

/**
 * Reads the Date header of any answer, a refusal too. It sends no credentials, since a wrong clock
 * is one reason for an App's to be refused. Undefined if there is no such header.
 */
export async function readGitHubClock(
  apiUrl: string,
  timeoutMs: number,
): Promise<ClockReading | undefined> {
  const askedAtMs = Date.now();
  const { headers } = await guardedFetch(timeoutMs, undefined)(`${apiUrl}/rate_limit`, {
    method: 'GET',
  });
  const theirsMs = Date.parse(headers.get('date') ?? '');
  if (Number.isNaN(theirsMs)) return undefined;
  return { askedAtMs, answeredAtMs: Date.now(), theirsMs, precisionMs: SECOND };
}
