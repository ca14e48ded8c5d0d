import { describeDuration } from '../../platform/duration.js';
import { errorCode } from '../../platform/errors.js';
import { retryAfterMs } from '../../platform/github/rate-limit.js';
import { describeStatus, httpPost, NoAnswerError } from '../../platform/http/post.js';

export interface Refusal {
  reason: string;
  /** How long the endpoint asked us to wait, or 0. */
  retryAfterMs: number;
}

/**
 * Posts JSON, and returns null after a 2xx. The reason quotes no error and no answer, since either
 * may hold a part of the URL.
 */
export async function postAlert(
  url: string,
  message: object,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Refusal | null> {
  const refusal = (what: string, waitMs = 0) => ({
    reason: `the alert endpoint ${what}`,
    retryAfterMs: waitMs,
  });
  try {
    const body = JSON.stringify(message);
    const { ok, status, headers } = await httpPost(url, { body, timeoutMs, signal });
    return ok ? null : refusal(describeStatus(status), retryAfterMs(headers));
  } catch (error) {
    return error instanceof NoAnswerError
      ? refusal(`gave no answer in ${describeDuration(timeoutMs)}`)
      : refusal(`could not be reached (${errorCode(error) ?? 'a malformed URL'})`);
  }
}
