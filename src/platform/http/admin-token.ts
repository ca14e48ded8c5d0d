import { createHash, timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Digests have one length, so the comparison tells nothing of the secret's. */
export function isSecret(given: unknown, secret: string | undefined): boolean {
  if (typeof given !== 'string' || secret === undefined || secret === '') return false;
  return timingSafeEqual(digest(given), digest(secret));
}

export const bearerOf = ({ headers }: FastifyRequest) =>
  /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];

export const bearsToken = (request: FastifyRequest, token: string | undefined) =>
  isSecret(bearerOf(request), token);

export const NO_TOKEN_ADVICE = 'Set ADMIN_TOKEN and restart the server.';
