import type { BODY_ENCODINGS, DELIVERY_SOURCES } from '../../../contracts/deliveries.js';
import { formField } from '../../../platform/http/form-field.js';

export type BodyEncoding = (typeof BODY_ENCODINGS)[number];

/** A delivery as it came in, before anything has read its body. */
export interface Delivery {
  id: string;
  event: string;
  source: (typeof DELIVERY_SOURCES)[number];
  encoding: BodyEncoding;
  headers: Record<string, string>;
  receivedAt: Date;
  /** The sender's address, if the address check holds the delivery. */
  heldFrom?: string;
  body: Buffer;
}

export const MAX_BODY_BYTES = 32 * 1024 * 1024;

/** A GUID or an event name. Both end up in URLs, headers and an index. */
export const NAME_PATTERN = /^[\x21-\x7e]{1,200}$/;
export const NAME_RULE = '1 to 200 printable ASCII characters, with no spaces';

/** The JSON bytes of a body, or undefined for a form with no `payload` field. */
export function payloadBytes(body: Buffer, encoding: BodyEncoding): Buffer | undefined {
  if (encoding === 'json') return body;
  return formField(body, 'payload');
}

/** Such as `push` or `pull_request.opened`. */
export function eventName({ event, action }: { event: string; action: string | null }): string {
  return action === null ? event : `${event}.${action}`;
}
