import { createHmac } from 'node:crypto';
import type { Delivery } from '../../core/deliveries/rules/delivery.js';
import { describeError } from '../../platform/errors.js';
import { describeStatus, httpPost } from '../../platform/http/post.js';
import { VERSION } from '../../platform/package.js';

export interface PostResult {
  /** `down` speaks of the destination, and `rejected` maybe only of this delivery. */
  kind: 'accepted' | 'rejected' | 'down';
  text: string;
}

/** What a proxy answers for a server that is not there. */
const GATEWAY_ERRORS = [502, 503, 504];

/** Posts a delivery as GitHub would, signed under the destination's own secret. It never throws. */
export async function postDelivery(
  { url, secret, timeoutMs }: { url: string; secret: string; timeoutMs: number },
  { id, event, headers, body }: Pick<Delivery, 'id' | 'event' | 'headers' | 'body'>,
  signal: AbortSignal,
): Promise<PostResult> {
  const signature = (algorithm: string) =>
    `${algorithm}=${createHmac(algorithm, secret).update(body).digest('hex')}`;
  try {
    // The answer may quote the payload, so its body is not kept.
    const { ok, status } = await httpPost(url, {
      body,
      timeoutMs,
      signal,
      keepAlive: true,
      headers: {
        ...headers,
        // Some receivers check for this prefix.
        'user-agent': `GitHub-Hookshot/hookwarden-${VERSION}`,
        'x-github-event': event,
        'x-github-delivery': id,
        'x-hub-signature-256': signature('sha256'),
        'x-hub-signature': signature('sha1'),
      },
    });
    return {
      kind: ok ? 'accepted' : GATEWAY_ERRORS.includes(status) ? 'down' : 'rejected',
      text: describeStatus(status),
    };
  } catch (error) {
    return signal.aborted
      ? { kind: 'rejected', text: 'had not answered when the cycle ended' }
      : { kind: 'down', text: `could not be reached: ${describeError(error)}` };
  }
}
