import { createHmac } from 'node:crypto';
import type { Delivery } from '../../core/deliveries/rules/delivery.js';
import { describeError, errorCode } from '../../platform/errors.js';
import { retryAfterMs } from '../../platform/github/rate-limit.js';
import { describeStatus, httpPost, NoAnswerError } from '../../platform/http/post.js';
import { VERSION } from '../../platform/package.js';
import type { PostResult } from './rules/outcome.js';
import type { Target } from './settings.js';

/** What a proxy answers for a server that is not there. */
const GATEWAY_ERRORS = [502, 503, 504];
const KEPT_ANSWER_BYTES = 1024;

/** It took the connection, and then dropped it or sent no HTTP. */
const isReset = (error: unknown) =>
  /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|HPE_.*)$/.test(errorCode(error) ?? '');

/** Posts a delivery as GitHub would, signed under the destination's own secret. It never throws. */
export async function postDelivery(
  { url, timeout, maxRetryAfter }: Target,
  secret: string,
  delivery: Pick<Delivery, 'id' | 'event' | 'headers' | 'body'> & { isLate?: boolean },
  signal?: AbortSignal,
): Promise<PostResult> {
  const { id, event, body } = delivery;
  const signature = (algorithm: string) =>
    `${algorithm}=${createHmac(algorithm, secret).update(body).digest('hex')}`;
  const headers: Record<string, string> = {
    ...delivery.headers,
    // Some receivers check for this prefix.
    'user-agent': `GitHub-Hookshot/hookwarden-${VERSION}`,
    'x-github-event': event,
    'x-github-delivery': id,
    'x-hub-signature-256': signature('sha256'),
    'x-hub-signature': signature('sha1'),
  };
  if (delivery.isLate) headers['x-hookwarden-late'] = 'true';

  const startedMs = Date.now();
  const result = (
    kind: PostResult['kind'],
    text: string,
    status: number | null = null,
    answer = '',
    waitMs?: number,
  ): PostResult => ({
    kind,
    text,
    status,
    answer,
    startedMs,
    durationMs: Date.now() - startedMs,
    retryAfterMs: waitMs,
  });
  try {
    const post = {
      body,
      headers,
      signal,
      timeoutMs: timeout,
      keepAlive: true,
      firstAnswerBytes: KEPT_ANSWER_BYTES,
    };
    const answer = await httpPost(url, post);
    const { ok, status, text } = answer;
    if (ok) return result('accepted', describeStatus(status), status, text);
    const waitMs = retryAfterMs(answer.headers, maxRetryAfter);
    const isThrottled = status === 429 || (status === 503 && waitMs !== undefined);
    const kind = isThrottled
      ? 'throttled'
      : GATEWAY_ERRORS.includes(status)
        ? 'broken'
        : 'rejected';
    return result(kind, describeStatus(status), status, text, waitMs);
  } catch (error) {
    if (signal?.aborted) return result('aborted', 'had not answered when the cycle ended');
    const kind =
      error instanceof NoAnswerError ? 'timeout' : isReset(error) ? 'broken' : 'unreachable';
    return result(kind, `could not be reached: ${describeError(error)}`);
  }
}
