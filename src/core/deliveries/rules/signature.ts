import { createHmac, timingSafeEqual, type KeyObject } from 'node:crypto';

const HEADER = /^sha256=([0-9a-f]{64})$/i;

const digest = (secret: string | KeyObject, body: Uint8Array) =>
  createHmac('sha256', secret).update(body).digest();

/** The value of `X-Hub-Signature-256` for these bytes. */
export function sign(secret: string, body: Uint8Array): string {
  return `sha256=${digest(secret, body).toString('hex')}`;
}

/** The digest that a header claims, or undefined if it is not of the form that GitHub sends. */
export function parseSignature(header: string): Buffer | undefined {
  const hex = HEADER.exec(header)?.[1];
  return hex === undefined ? undefined : Buffer.from(hex, 'hex');
}

export function isSignedBy(
  secrets: readonly (string | KeyObject)[],
  body: Uint8Array,
  claimed: Buffer,
): boolean {
  return secrets.some((secret) => timingSafeEqual(digest(secret, body), claimed));
}
